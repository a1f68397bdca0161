package restore

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"time"
)

const (
	accountDir     = "/var/run/secrets/kubernetes.io/serviceaccount"
	requestTimeout = 5 * time.Second
)

// ServeInCluster runs the restorer of an Order, given as JSON, as its pod's service account.
func ServeInCluster(ctx context.Context, order string, log io.Writer) error {
	restorer := &Restorer{Log: log, Poll: time.Second}
	if err := json.Unmarshal([]byte(order), &restorer.Order); err != nil {
		return fmt.Errorf("read the order: %w", err)
	}
	authority, err := os.ReadFile(accountDir + "/ca.crt")
	if err != nil {
		return err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority)
	restorer.Client = &apiClient{
		url:  "https://" + net.JoinHostPort(os.Getenv("KUBERNETES_SERVICE_HOST"), os.Getenv("KUBERNETES_SERVICE_PORT")) + restorer.Path,
		http: &http.Client{Timeout: requestTimeout, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}},
	}
	restorer.Serve(ctx)
	return nil
}

// apiClient is the little of client-go that the restorer needs.
type apiClient struct {
	url  string
	http *http.Client
}

func (c *apiClient) Get(ctx context.Context) (*Object, error) {
	return c.do(ctx, http.MethodGet, c.url, nil)
}

func (c *apiClient) Patch(ctx context.Context, patch []byte, dryRun bool) error {
	url := c.url + "?fieldManager=" + FieldManager
	if dryRun {
		url += "&dryRun=All"
	}
	_, err := c.do(ctx, http.MethodPatch, url, patch)
	return err
}

func (c *apiClient) do(ctx context.Context, method, url string, body []byte) (*Object, error) {
	token, err := os.ReadFile(accountDir + "/token") // The kubelet renews it.
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(string(token)))
	request.Header.Set("Content-Type", "application/merge-patch+json")
	request.Header.Set("User-Agent", "scale-sentry-restorer")
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()

	var reply struct {
		Object
		// Message is that of a Status.
		Message string `json:"message"`
	}
	err = json.NewDecoder(response.Body).Decode(&reply)
	switch response.StatusCode {
	case http.StatusOK:
		date, _ := http.ParseTime(response.Header.Get("Date"))
		reply.ReadAt = cmp.Or(date, time.Now())
		return &reply.Object, err
	case http.StatusNotFound:
		return nil, ErrGone
	case http.StatusConflict:
		return nil, ErrConflict
	default:
		return nil, fmt.Errorf("%s: %s", response.Status, reply.Message)
	}
}
