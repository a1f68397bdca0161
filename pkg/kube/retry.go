package kube

import (
	"context"
	"errors"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// RetryPause is the time between two tries at an API server that is out of reach.
const RetryPause = 500 * time.Millisecond

// tryTimeout gives up on one try, so that the next can use a new connection.
const tryTimeout = 10 * time.Second

// Refused reports whether the API server gave an answer that trying again would not change.
func Refused(err error) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return false
	}
	code := status.Status().Code
	return code/100 == 4 && code != http.StatusTooManyRequests && code != http.StatusRequestTimeout
}

// Persist repeats a request that is safe to repeat until it succeeds, is refused, or ctx ends.
func Persist(ctx context.Context, request func(context.Context) error) error {
	for {
		try, cancel := context.WithTimeout(ctx, tryTimeout)
		err := request(try)
		cancel()
		if err == nil || Refused(err) || !Pause(ctx, RetryPause) {
			return err
		}
	}
}

// Pause is false if ctx ended first.
func Pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
