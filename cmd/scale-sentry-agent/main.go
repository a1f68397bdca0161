// The program that the plugin runs in its pods.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	_ "golang.org/x/crypto/x509roots/fallback" // Neither busybox nor our image has public CAs.

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agent"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/restore"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "scale-sentry-agent:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) == 2 && args[0] == "generate" {
		return agent.Serve(ctx, args[1], os.Stdout)
	}
	if len(args) == 2 && args[0] == "restore" {
		return restore.ServeInCluster(ctx, args[1], os.Stdout)
	}
	return fmt.Errorf("unknown arguments %q: this program is started by kubectl scale-sentry", args)
}
