package cmd

import (
	"context"
	"io"
	"os"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
)

// untilClosed also ends when whoever reads out has gone. The result is written last, so no write would tell in time.
func untilClosed(ctx context.Context, out io.Writer) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	if file, ok := out.(*os.File); ok {
		go func() {
			for !hungUp(file) && kube.Pause(ctx, 100*time.Millisecond) {
			}
			cancel()
		}()
	}
	return ctx, cancel
}
