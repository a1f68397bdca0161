package cmd

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// readFlagFile returns the bytes of a file that becomes part of a load.
func readFlagFile(flag, path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, load.MaxBodyBytes+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	if len(data) > load.MaxBodyBytes {
		return nil, fmt.Errorf("%s %s: the file is larger than the limit of %d MiB", flag, path, load.MaxBodyBytes>>20)
	}
	return data, nil
}

// readTextFlag is readFlagFile for text that must not be empty. With no path it returns nothing.
func readTextFlag(flag, path string) ([]byte, error) {
	if path == "" {
		return nil, nil
	}
	data, err := readFlagFile(flag, path)
	if err != nil {
		return nil, err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", flag, path, err)
	}
	if len(text) == 0 {
		return nil, fmt.Errorf("%s %s: the file is empty", flag, path)
	}
	return text, nil
}
