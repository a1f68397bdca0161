package cmd

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"
)

const configVariable = "SCALE_SENTRY_CONFIG"

// setDefaults gives each flag that was not passed its value from the environment, or else from the config file.
func setDefaults(flags *pflag.FlagSet) error {
	var err error
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := "SCALE_SENTRY_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(variable); value != "" && !flag.Changed && err == nil {
			if err = flags.Set(flag.Name, value); err != nil {
				err = fmt.Errorf("%s: %w", variable, err)
			}
		}
	})
	if err != nil {
		return err
	}

	dir, _ := os.UserConfigDir() // With no home there is no file.
	named := os.Getenv(configVariable)
	path := cmp.Or(named, filepath.Join(dir, "scale-sentry", "config.yaml"))
	if info, err := os.Stat(path); named == "" && (dir == "" || errors.Is(err, fs.ErrNotExist)) || err == nil && info.Size() == 0 {
		return nil
	}
	text, err := readTextFlag("the config file", path)
	if err != nil {
		return err
	}
	if err := setFromConfig(flags, text); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func setFromConfig(flags *pflag.FlagSet, text []byte) error {
	// pod-cpu, podCPU and POD_CPU are one key.
	fold := func(key string) string { return strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(key)) }
	byKey, seen := map[string]*pflag.Flag{}, map[*pflag.Flag]bool{}
	var names []string
	flags.VisitAll(func(flag *pflag.Flag) { byKey[fold(flag.Name)], names = flag, append(names, flag.Name) })

	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		settings := document.Content[0]
		if settings.Kind != yaml.MappingNode && settings.ShortTag() != "!!null" {
			return fmt.Errorf("line %d: expected settings such as `pod-cpu: 200m`", settings.Line)
		}
		for i := 0; i < len(settings.Content); i += 2 {
			key, flag := settings.Content[i], byKey[fold(settings.Content[i].Value)]
			switch {
			case flag == nil:
				return fmt.Errorf("line %d: unknown key %q; the keys are %s", key.Line, key.Value, strings.Join(names, ", "))
			case seen[flag]:
				return fmt.Errorf("line %d: %s is set twice", key.Line, key.Value)
			}
			if seen[flag] = true; flag.Changed {
				continue
			}
			if err := setFromNode(flags, flag, settings.Content[i+1]); err != nil {
				return fmt.Errorf("line %d: %s: %w", key.Line, key.Value, err)
			}
		}
	}
}

// setFromNode takes one value, a list of them, or a mapping as KEY=VALUE pairs.
func setFromNode(flags *pflag.FlagSet, flag *pflag.Flag, node *yaml.Node) error {
	var values []string
	var pairs map[string]string
	var one string
	switch {
	case node.Decode(&one) == nil:
		values = []string{one}
	case flag.Value.Type() != "string" && node.Decode(&values) == nil:
	case flag.Value.Type() == "stringToString" && node.Decode(&pairs) == nil:
		for key, value := range pairs {
			values = append(values, key+"="+value)
		}
	default:
		return fmt.Errorf("write it as for --%s", flag.Name)
	}
	for _, value := range values {
		if value == "" {
			continue
		}
		if err := flags.Set(flag.Name, value); err != nil {
			return err
		}
	}
	return nil
}
