package main

import (
	"archive/tar"
	"errors"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPushedImageHoldsBothProgramsForEachArchitecture(t *testing.T) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	o := options{image: strings.TrimPrefix(server.URL, "http://") + "/tools/scale-sentry:v1", bin: t.TempDir(), arches: "amd64 arm64", push: true}
	for _, file := range []string{"scale-sentry-agent-linux-amd64", "scale-sentry-agent-linux-arm64", "kubectl-scale_sentry-linux-amd64", "kubectl-scale_sentry-linux-arm64"} {
		require.NoError(t, os.WriteFile(filepath.Join(o.bin, file), []byte(file), 0o600))
	}
	pushed, err := o.run()
	require.NoError(t, err)
	reference, err := name.ParseReference(pushed)
	require.NoError(t, err)

	for _, arch := range strings.Fields(o.arches) {
		image, err := remote.Image(reference, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: arch}))
		require.NoError(t, err)
		config, err := image.ConfigFile()
		require.NoError(t, err)
		assert.Equal(t, "65532:65532", config.Config.User)
		assert.Equal(t, map[string]string{
			"scale-sentry-agent": "scale-sentry-agent-linux-" + arch, "kubectl-scale_sentry": "kubectl-scale_sentry-linux-" + arch,
		}, files(t, image))
	}

	o.push, o.archive = false, filepath.Join(t.TempDir(), "dist", "image.tar")
	again, err := o.run()
	require.NoError(t, err)
	assert.Equal(t, pushed, again, "the same programs give the same digest")
	assert.FileExists(t, o.archive)
}

func TestPushNeedsARegistry(t *testing.T) {
	_, err := options{image: "scale-sentry:v1", bin: t.TempDir(), arches: "amd64", push: true}.run()
	assert.ErrorContains(t, err, "names no registry")
}

func files(t *testing.T, image v1.Image) map[string]string {
	found := map[string]string{}
	for archive := tar.NewReader(mutate.Extract(image)); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return found
		}
		require.NoError(t, err)
		content, err := io.ReadAll(archive)
		require.NoError(t, err)
		found[header.Name] = string(content)
	}
}
