package manifest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Stdin is the File of the documents that came from standard input.
const Stdin = "stdin"

// The limits on one file. The deepest real objects, CRDs, nest about 40 levels.
const (
	maxFileBytes = 128 << 20
	maxDepth     = 200
	// Aliases may make a file maxExpansion times its size, plus freeExpansion bytes.
	maxExpansion  = 20
	freeExpansion = 16 << 20
)

// Sources are the values of -f and -k.
type Sources struct {
	// Paths are files, folders, or "-" for Stdin. A folder is read with the folders in it, except hidden ones.
	Paths []string
	// Kustomization is a folder to build.
	Kustomization string
	Stdin         io.Reader
}

// Read returns every object in the sources, in order. Finding none is an error.
func Read(ctx context.Context, sources Sources) ([]Document, error) {
	// A read of a terminal or a pipe cannot be cancelled, and Ctrl-C must not wait for it.
	var documents []Document
	done := make(chan error, 1)
	go func() {
		var err error
		documents, err = read(sources)
		done <- err
	}()
	select {
	case err := <-done:
		return documents, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func read(sources Sources) ([]Document, error) {
	var documents []Document
	for _, path := range sources.Paths {
		found, err := readPath(path, sources.Stdin)
		if err != nil {
			return nil, err
		}
		documents = append(documents, found...)
	}
	names := slices.Clone(sources.Paths)
	if sources.Kustomization != "" {
		built, err := build(sources.Kustomization)
		if err != nil {
			return nil, err
		}
		documents, names = append(documents, built...), append(names, sources.Kustomization)
	}
	if len(documents) == 0 {
		if i := slices.Index(names, "-"); i >= 0 {
			names[i] = Stdin
		}
		return nil, fmt.Errorf("%s: found no object with an apiVersion and a kind", strings.Join(names, ", "))
	}
	return documents, nil
}

func readPath(path string, stdin io.Reader) ([]Document, error) {
	if path == "-" {
		return Parse(Stdin, stdin)
	}
	if strings.Contains(path, "://") {
		return nil, errors.New("-f takes no URL: download the file, or pipe it to -f -")
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return readFolder(path)
	}
	return readFile(path)
}

func readFolder(folder string) ([]Document, error) {
	var documents []Document
	err := fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
		hidden := err == nil && path != "." && strings.HasPrefix(entry.Name(), ".")
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", folder, err)
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden, entry.IsDir(), !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
			return nil
		}
		found, err := readFile(filepath.Join(folder, path))
		documents = append(documents, found...)
		return err
	})
	return documents, err
}

func readFile(path string) ([]Document, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Parse(path, file)
}

// Parse returns the objects in one stream of YAML or JSON, whose name is file.
func Parse(file string, r io.Reader) ([]Document, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxFileBytes+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("%s: larger than %d MiB; split it", file, maxFileBytes>>20)
	}
	// Files joined with cat keep the byte order mark of each.
	text = bytes.ReplaceAll(text, []byte("\n\uFEFF"), []byte("\n"))

	found := &collector{file: file}
	if values, ok := splitJSON(text); ok {
		err = found.addJSON(text, values)
	} else {
		err = found.addYAML(text)
	}
	if err != nil {
		return nil, err
	}
	return found.documents, nil
}
