// Package har reads an HTTP Archive as requests for another target. Nothing of the recorded hosts is kept.
package har

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// MaxBytes bounds a file. Most of one is replies, which are passed over.
const MaxBytes = 256 << 20

// Trace is the requests of an archive in the order in which they began.
type Trace struct {
	Requests []load.Request
	// Offsets count from the first request.
	Offsets []time.Duration
	// Skipped counts the entries that are no plain HTTP requests, and Dropped the credentials that were left out.
	Skipped, Dropped int
}

type document struct{ Log struct{ Entries []entry } }

type entry struct {
	StartedDateTime string
	Request         struct {
		Method, URL      string
		Headers, Cookies []pair
		PostData         *postData
	}
}

type pair struct{ Name, Value string }

type postData struct {
	MimeType, Text, Encoding string
	Params                   []pair
}

// Read returns the trace in an archive. Its errors quote no URL, header or body.
func Read(r io.Reader, keepCredentials bool) (*Trace, error) {
	entries, err := decode(r)
	if err != nil {
		return nil, err
	}
	type timed struct {
		at      time.Time
		request load.Request
	}
	var requests []timed
	trace := &Trace{}
	for i, e := range entries {
		address := strings.TrimSpace(e.Request.URL)
		if scheme, _, named := strings.Cut(strings.ToLower(address), ":"); named && scheme != "http" && scheme != "https" || e.tunnels() {
			trace.Skipped++
			continue
		}
		target, err := url.Parse(address)
		if err != nil || target.Host == "" {
			return nil, fmt.Errorf("entry %d: request.url is missing or not a URL", i+1)
		}
		at, err := e.started()
		if err != nil {
			return nil, fmt.Errorf("entry %d: startedDateTime must be a time such as 2026-01-31T09:30:00.250Z, not %.40q", i+1, e.StartedDateTime)
		}
		request, err := e.request(target)
		if !keepCredentials {
			trace.Dropped += dropCredentials(&request)
		}
		if err = errors.Join(err, request.Validate(load.HTTP1)); err != nil {
			return nil, fmt.Errorf("entry %d: %w", i+1, err)
		}
		requests = append(requests, timed{at, request})
	}
	if len(requests) == 0 || len(requests) > load.MaxRequests {
		return nil, fmt.Errorf("log.entries holds %d HTTP requests, and a trace needs between 1 and %d", len(requests), load.MaxRequests)
	}
	slices.SortStableFunc(requests, func(x, y timed) int { return x.at.Compare(y.at) })
	if span := requests[len(requests)-1].at.Sub(requests[0].at); span > load.MaxDuration {
		return nil, fmt.Errorf("the entries' startedDateTime span more than %s", load.MaxDuration)
	}
	for _, each := range requests {
		trace.Requests, trace.Offsets = append(trace.Requests, each.request), append(trace.Offsets, each.at.Sub(requests[0].at))
	}
	return trace, nil
}

func decode(r io.Reader) ([]entry, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), MaxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("it is larger than %d MiB; export it without the content of replies", MaxBytes>>20)
	}
	var file document
	var mismatch *json.UnmarshalTypeError
	var syntax *json.SyntaxError
	switch err := json.Unmarshal(text, &file); {
	case errors.As(err, &mismatch):
		return nil, fmt.Errorf("not a HAR file: found a JSON %s at %q", mismatch.Value, strings.ToLower(mismatch.Field))
	case errors.As(err, &syntax):
		return nil, fmt.Errorf("not a HAR file, which is JSON: at byte %d: %w", syntax.Offset, err)
	default:
		return file.Log.Entries, err
	}
}

// started takes ISO 8601 as the tools write it: with T or a space, and an offset with or without its colon.
func (e entry) started() (time.Time, error) {
	text := strings.Replace(strings.ToUpper(strings.TrimSpace(e.StartedDateTime)), " ", "T", 1)
	if at, err := time.Parse("2006-01-02T15:04:05Z0700", text); err == nil {
		return at, nil
	}
	return time.Parse(time.RFC3339, text)
}

// tunnels reports whether the entry opens a tunnel or a WebSocket, which has no reply to time.
func (e entry) tunnels() bool {
	return strings.EqualFold(e.Request.Method, http.MethodConnect) || slices.ContainsFunc(e.Request.Headers, func(h pair) bool {
		return strings.EqualFold(h.Name, "Upgrade") && strings.EqualFold(h.Value, "websocket")
	})
}

func (e entry) request(target *url.URL) (request load.Request, err error) {
	request = load.Request{Method: strings.TrimSpace(e.Request.Method), Path: target.RequestURI()}
	for _, header := range e.Request.Headers {
		if !ofConnection(header.Name) {
			request.Headers = append(request.Headers, load.Header(header))
		}
	}
	addMissing := func(name, value string) {
		if _, given := request.Header(name); !given && value != "" {
			request.Headers = append(request.Headers, load.Header{Name: name, Value: value})
		}
	}
	var cookies []string
	for _, cookie := range e.Request.Cookies {
		cookies = append(cookies, cookie.Name+"="+cookie.Value)
	}
	addMissing("Cookie", strings.Join(cookies, "; "))
	if post := e.Request.PostData; post != nil {
		addMissing("Content-Type", post.MimeType)
		request.Body, err = post.body()
	}
	return request, err
}

// ofConnection reports whether a header belongs to the recorded host or connection and not to the request.
func ofConnection(name string) bool {
	return strings.HasPrefix(name, ":") || slices.Contains(strings.Fields(
		"host alt-used connection proxy-connection keep-alive te upgrade http2-settings transfer-encoding content-length expect"), strings.ToLower(name))
}

func (p *postData) body() ([]byte, error) {
	switch {
	case strings.EqualFold(p.Encoding, "base64"):
		body, err := base64.StdEncoding.DecodeString(p.Text)
		if err != nil {
			return nil, fmt.Errorf("request.postData.text: %w", err)
		}
		return body, nil
	case p.Text != "" || len(p.Params) == 0:
		return []byte(p.Text), nil
	case strings.HasPrefix(strings.ToLower(p.MimeType), "multipart/"):
		return nil, errors.New("request.postData has the names of a multipart body but not its text, so it cannot be sent as it was; remove the entry")
	}
	fields := make([]string, len(p.Params))
	for i, param := range p.Params {
		fields[i] = url.QueryEscape(param.Name) + "=" + url.QueryEscape(param.Value)
	}
	return []byte(strings.Join(fields, "&")), nil
}
