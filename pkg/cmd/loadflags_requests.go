package cmd

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// requestFlags say what is sent.
type requestFlags struct {
	method, body, mix string
	headers           []string
}

func (f *requestFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVarP(&f.method, "method", "X", "", "HTTP method (default GET, or POST with a body), or gRPC package.Service/Method (default: the health check)")
	flags.StringArrayVarP(&f.headers, "header", "H", nil, "`'Name: value'` to send, or @FILE with one on each line; repeat for more")
	flags.StringVar(&f.body, "body", "", "Body to send, or @FILE; for gRPC, the message as JSON")
	flags.StringVar(&f.mix, "mix", "", "YAML or JSON `file` of weighted requests, in place of --method and --body")
}

func (f *requestFlags) resolve(protocol load.Protocol) ([]load.Request, error) {
	headers, err := f.resolveHeaders()
	if err != nil {
		return nil, err
	}
	requests, err := f.read(protocol)
	if err != nil {
		return nil, err
	}
	return load.Complete(requests, headers, protocol), nil
}

func (f *requestFlags) read(protocol load.Protocol) ([]load.Request, error) {
	if f.mix != "" {
		if f.method != "" || f.body != "" {
			return nil, errors.New("--mix gives each request its method and body, so it cannot go with --method or --body")
		}
		return readMix(f.mix, protocol)
	}
	request := load.Request{Method: f.method}
	var err error
	if path, named := strings.CutPrefix(f.body, "@"); named {
		request.Body, err = readBody("--body", path, protocol)
	} else if f.body != "" {
		request.Body = []byte(f.body)
	}
	return []load.Request{request}, err
}

// readBody leaves an HTTP body byte for byte as it is. A gRPC message is text that we parse.
func readBody(flag, path string, protocol load.Protocol) ([]byte, error) {
	if protocol == load.GRPC && path != "" {
		return readTextFlag(flag, path)
	}
	return readFlagFile(flag, path)
}

func (f *requestFlags) resolveHeaders() ([]load.Header, error) {
	var headers []load.Header
	for i, text := range f.headers {
		path, named := strings.CutPrefix(text, "@")
		if !named || path == "" {
			header, err := parseHeader(text)
			if err != nil {
				return nil, fmt.Errorf("--header number %d: %w", i+1, err)
			}
			headers = append(headers, header)
			continue
		}
		listed, err := readHeaders(path)
		if err != nil {
			return nil, err
		}
		headers = append(headers, listed...)
	}
	return headers, nil
}

func readHeaders(path string) ([]load.Header, error) {
	content, err := readTextFlag("--header", path)
	if err != nil {
		return nil, err
	}
	var headers []load.Header
	for i, line := range strings.Split(string(content), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		header, err := parseHeader(line)
		if err != nil {
			return nil, fmt.Errorf("--header @%s, line %d: %w", path, i+1, err)
		}
		headers = append(headers, header)
	}
	return headers, nil
}

// parseHeader never quotes text, which may be a secret.
func parseHeader(text string) (load.Header, error) {
	name, value, found := strings.Cut(text, ":")
	if !found {
		return load.Header{}, errors.New("write it as 'Name: value'")
	}
	header := load.Header{Name: strings.TrimSpace(name), Value: strings.TrimSpace(value)}
	return header, header.Validate()
}
