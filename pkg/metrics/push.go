package metrics

import (
	"bufio"
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

const (
	job         = "scale-sentry"
	pushTimeout = 15 * time.Second
	// mostGatewayBytes bounds the page on which a gateway shows every job's metrics.
	mostGatewayBytes = 256 << 20
)

// Gateway is a Pushgateway. It holds the totals itself, since a CI runner remembers nothing.
type Gateway struct{ base *url.URL }

// NewGateway takes its URL, which may hold a user and a password.
func NewGateway(address string) (*Gateway, error) {
	base, err := url.Parse(address)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, errors.New("give a URL such as http://pushgateway:9091") // The text may hold a password.
	}
	base.Path, base.RawPath = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/metrics"), ""
	return &Gateway{base}, nil
}

// Push adds each run of a result to what the gateway has of its target.
func (g *Gateway) Push(ctx context.Context, result *api.Result) error {
	for _, run := range runsOf(result) {
		if err := g.pushRun(ctx, run); err != nil {
			return fmt.Errorf("push to %s: %w", g.base.Host, err)
		}
	}
	return nil
}

func (g *Gateway) pushRun(ctx context.Context, run *api.Result) error {
	ctx, cancel := context.WithTimeout(ctx, pushTimeout)
	defer cancel()
	page, err := g.call(ctx, http.MethodGet, nil, "metrics")
	if err != nil {
		return err
	}
	set, err := Parse(ourLines(page))
	if err != nil {
		return err
	}
	target := targetOf(run)
	for _, family := range set.families {
		family.Metric = slices.DeleteFunc(family.Metric, func(m *dto.Metric) bool { return !has(m, target.with("job", job, "instance", "")) })
	}
	set.addRun(run)
	var body bytes.Buffer
	if err := set.Write(&body); err != nil {
		return err
	}
	_, err = g.call(ctx, http.MethodPut, &body, "metrics", "job", job,
		"namespace@base64", pathValue(target["namespace"]), "name@base64", pathValue(target["name"]))
	return err
}

// ourLines spares parsing the metrics of other jobs.
func ourLines(page []byte) io.Reader {
	var ours bytes.Buffer
	for line := range bytes.Lines(page) {
		if bytes.HasPrefix(line, []byte(prefix)) || bytes.HasPrefix(line, []byte("# TYPE "+prefix)) || bytes.HasPrefix(line, []byte("# HELP "+prefix)) {
			ours.Write(line)
		}
	}
	return &ours
}

// pathValue is the gateway's form for a label that may be empty or hold a slash.
func pathValue(value string) string {
	if value == "" {
		return "="
	}
	return base64.RawURLEncoding.EncodeToString([]byte(value))
}

func (g *Gateway) call(ctx context.Context, method string, body io.Reader, path ...string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, g.base.JoinPath(path...).String(), body)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	text := string(expfmt.NewFormat(expfmt.TypeTextPlain))
	request.Header.Set("Accept", text)
	request.Header.Set("Content-Type", text)
	// A redirect would turn the PUT into a GET, which succeeds and stores nothing.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // The wrapping quotes the URL.
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		said, _ := bufio.NewReader(io.LimitReader(response.Body, 300)).ReadString('\n')
		return nil, fmt.Errorf("%s answered %s %s", method, response.Status, strings.TrimSpace(said))
	}
	return io.ReadAll(http.MaxBytesReader(nil, response.Body, mostGatewayBytes))
}
