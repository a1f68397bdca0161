// The kubectl plugin: `kubectl scale-sentry`.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // kubectl's auth providers
	"k8s.io/klog/v2"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/cmd"
)

func main() {
	// client-go logs the errors that it also returns, which would tear the live view.
	klog.SetLogger(logr.Discard())
	// Signals stay caught until the end, so that a second Ctrl-C cannot cut the clean-up short.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A closed pipe must fail the write, not kill the process before it has cleaned up.
	signal.Ignore(syscall.SIGPIPE)
	code := cmd.Execute(ctx, genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}, os.Args[1:])
	stop()
	os.Exit(code)
}
