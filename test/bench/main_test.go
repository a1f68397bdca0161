//go:build bench && linux

package bench

import (
	"os"
	"testing"

	"github.com/scale-sentry/kubectl-scale-sentry/test/sandbox"
)

func TestMain(m *testing.M) { os.Exit(sandbox.Run(m)) }
