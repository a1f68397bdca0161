//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestKubectlFindsThePlugin(t *testing.T) {
	t.Parallel()
	got := startPlugin(t, "--help").wait()
	assert.Zero(t, got.exit)
	assert.Contains(t, got.stdout, "kubectl scale-sentry [command]")
}
