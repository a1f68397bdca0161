// Fills in the Krew manifest from the checksums of a release's archives.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"text/template"
)

type release struct {
	Version, Homepage, BaseURL string
	Archives                   []archive
}

type archive struct{ SHA256, Name, OS, Arch string }

func main() {
	var r release
	flag.StringVar(&r.Homepage, "homepage", "", "URL of the repository")
	flag.StringVar(&r.BaseURL, "base-url", "", "URL of the folder that holds the archives")
	checksums := flag.String("checksums", "dist/checksums.txt", "GoReleaser's list of checksums")
	source := flag.String("template", "krew/scale-sentry.yaml.tmpl", "The manifest's template")
	flag.Parse()
	if err := r.write(*checksums, *source); err != nil {
		log.Fatal(err)
	}
}

func (r release) write(checksums, source string) error {
	if r.Homepage == "" || r.BaseURL == "" {
		return errors.New("pass -homepage and -base-url")
	}
	list, err := os.ReadFile(checksums)
	if err != nil {
		return err
	}
	line := regexp.MustCompile(`(?m)^([0-9a-f]{64})  (kubectl-scale-sentry_(v\S+)_([a-z]+)_([a-z0-9]+)\.(?:tar\.gz|zip))$`)
	for _, match := range line.FindAllStringSubmatch(string(list), -1) {
		r.Version, r.Archives = match[3], append(r.Archives, archive{match[1], match[2], match[4], match[5]})
	}
	if len(r.Archives) == 0 {
		return fmt.Errorf("%s lists no archive of the plugin", checksums)
	}
	manifest, err := template.ParseFiles(source)
	if err != nil {
		return err
	}
	return manifest.Execute(os.Stdout, r)
}
