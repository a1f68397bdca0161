//go:build e2e

// Package e2e runs the built plugin through kubectl against the cluster of test/testbed. Use `make e2e`.
package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/scale-sentry/kubectl-scale-sentry/test/sandbox"
)

const (
	repoRoot      = "../.."
	testbedScript = repoRoot + "/test/testbed/testbed"
	// imageVariable carries the name of the test workload's image from TestMain to the tests.
	imageVariable = "E2E_WORKLOAD_IMAGE"
)

func TestMain(m *testing.M) {
	if err := prepare(); err != nil {
		fmt.Fprintln(os.Stderr, "e2e:", err)
		os.Exit(1)
	}
	os.Exit(sandbox.Run(m))
}

func prepare() error {
	// These tests send load and delete things: no other cluster will do.
	if out, err := exec.Command("kubectl", "get", "node", "testbed").CombinedOutput(); err != nil {
		return fmt.Errorf("the current context is not the testbed; run `make e2e`: %s", out)
	}
	bin, err := filepath.Abs(repoRoot + "/bin")
	if err != nil {
		return err
	}
	if err := os.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH")); err != nil {
		return err
	}
	image, err := loadImage("workload")
	if err != nil {
		return err
	}
	return os.Setenv(imageVariable, image)
}

// loadImage builds the program in test/NAME and puts it on the node, tagged by its content.
func loadImage(name string) (string, error) {
	rootfs, err := os.MkdirTemp("", name)
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(rootfs) }()
	program := filepath.Join(rootfs, name)
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", program, "../"+name)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build %s: %w: %s", name, err, out)
	}
	content, err := os.ReadFile(program)
	if err != nil {
		return "", err
	}
	digest := sha256.Sum256(content)
	image := fmt.Sprintf("testbed.local/%s:%x", name, digest[:6])
	if out, err := exec.Command(testbedScript, "image", image, rootfs, "/"+name).CombinedOutput(); err != nil {
		return "", fmt.Errorf("load %s: %w: %s", image, err, out)
	}
	return image, nil
}
