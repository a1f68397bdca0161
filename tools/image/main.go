// The tool behind `make image`: it packs the plugin and the agent into an image, with no Docker daemon.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

type options struct {
	image, bin, arches, archive, version string
	push                                 bool
}

func main() {
	var o options
	flag.StringVar(&o.image, "image", "", "name and tag of the image")
	flag.StringVar(&o.bin, "bin", "bin", "folder of the programs, each named PROGRAM-linux-ARCH")
	flag.StringVar(&o.arches, "arches", "amd64 arm64", "architectures, with spaces between them")
	flag.StringVar(&o.version, "version", "", "version to label the image with")
	flag.StringVar(&o.archive, "archive", "", "OCI archive to write")
	flag.BoolVar(&o.push, "push", false, "push to the image's registry, with the credentials of docker login")
	flag.Parse()
	reference, err := o.run()
	if err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
	fmt.Println(reference)
}

// run returns the image's name with its digest.
func (o options) run() (string, error) {
	tag, err := name.NewTag(o.image)
	switch {
	case err != nil:
		return "", fmt.Errorf("the image must be named as REGISTRY/NAME:TAG: %w", err)
	case o.push && !strings.HasPrefix(o.image, tag.RegistryStr()+"/") && !strings.HasPrefix(o.image, "docker.io/"):
		return "", fmt.Errorf("%s names no registry to push to: write it as REGISTRY/NAME:TAG", o.image)
	case !o.push && o.archive == "":
		return "", errors.New("pass -archive, -push or both")
	}
	index, err := buildIndex(o.bin, strings.Fields(o.arches), o.version)
	if err != nil {
		return "", err
	}
	if o.archive != "" {
		if err := writeArchive(o.archive, tag, index); err != nil {
			return "", fmt.Errorf("write %s: %w", o.archive, err)
		}
	}
	if o.push {
		if err := remote.WriteIndex(tag, index, remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
			return "", fmt.Errorf("push %s: %w", tag, err)
		}
	}
	digest, err := index.Digest()
	return o.image + "@" + digest.String(), err
}
