package cmd

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/metrics"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/report"
)

// check finds out before a run, and with nothing changed, whether its file can be written after it.
func (o output) check(inputs []string) error {
	for _, input := range inputs {
		if sameFile(o.path, input) {
			return errors.New("the command uses that file for something else")
		}
	}
	info, err := os.Stat(o.path)
	if errors.Is(err, fs.ErrNotExist) {
		probe, err := os.CreateTemp(filepath.Dir(o.path), ".scale-sentry-")
		if err != nil {
			return fmt.Errorf("folder %s: %w", filepath.Dir(o.path), errors.Unwrap(err))
		}
		return errors.Join(probe.Close(), os.Remove(probe.Name()))
	}
	if err != nil || !info.Mode().IsRegular() && !info.IsDir() { // To open a pipe would use it up.
		return err
	}
	file, err := os.OpenFile(o.path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	if record.Begins(file) {
		return errors.New("that file is a recording")
	}
	if o.format == report.Prometheus {
		_, err = readTotals(o.path)
	}
	return err
}

func (o output) write(result *api.Result) error {
	var text bytes.Buffer
	if o.format == report.Prometheus {
		totals, err := readTotals(o.path)
		if err != nil {
			return err
		}
		totals.Add(result)
		if err := totals.Write(&text); err != nil {
			return err
		}
	} else if err := report.Write(&text, o.format, result); err != nil {
		return err
	}
	return os.WriteFile(o.path, text.Bytes(), 0o666)
}

// readTotals gives the metrics that earlier runs left in a file, for this one to add to.
func readTotals(path string) (*metrics.Set, error) {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return metrics.NewSet(), nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return metrics.Parse(file)
}

// checkRecordFile keeps --record from emptying a file that the command is about to read.
func checkRecordFile(command *cobra.Command, args []string) error {
	flag := command.Flags().Lookup("record")
	if flag == nil || !flag.Changed {
		return nil
	}
	path := flag.Value.String()
	named := slices.DeleteFunc(inputsOf(command, args), func(input string) bool { return !sameFile(path, input) })
	if _, err := os.Stat(path); err == nil && len(named) > 1 {
		return fmt.Errorf("--record %s: the command uses that file for something else", path)
	}
	return nil
}

// inputsOf is every word of a command line that may name a file, other than those of --output.
func inputsOf(command *cobra.Command, args []string) []string {
	words := append([]string{}, args...)
	command.Flags().Visit(func(flag *pflag.Flag) {
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			words = append(words, list.GetSlice()...)
		} else if flag.Name != "output" && flag.Name != "namespace" {
			words = append(words, flag.Value.String())
		}
	})
	for i := range words {
		words[i] = strings.TrimPrefix(words[i], "@")
	}
	return words
}

// sameFile also knows two names of a file that is yet to be made. Devices and pipes can be shared.
func sameFile(x, y string) bool {
	infoX, errX := os.Stat(x)
	infoY, errY := os.Stat(y)
	if errX == nil && errY == nil {
		return infoX.Mode().IsRegular() && os.SameFile(infoX, infoY)
	}
	x, errX = filepath.Abs(x)
	y, errY = filepath.Abs(y)
	return errX == nil && errY == nil && x == y
}
