//go:build e2e

package e2e

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

func TestCleanupTakesOnlyOursAndNeverAnActiveRestorer(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.deploy(app{NoHPA: true})
	n.idle(1, "cart")
	n.kubectl("create", "configmap", "theirs")
	n.kubectl("label", "configmap", "theirs", "app.kubernetes.io/managed-by=scale-sentry")
	n.validate("--traffic-only", "--duration=1s").wait().result(0, api.Pass)
	loading := n.validate("--traffic-only", "--rps=1", "--duration=10m")
	zeroing := n.start("chaos", "scale-zero", "deploy/cart", "--ttl=10m", "--yes")
	loading.await("Sending")
	n.kubectl("wait", "deploy/cart", "--for=jsonpath={.spec.replicas}=0", "--timeout=120s")
	loading.signal(os.Kill)
	zeroing.signal(os.Kill)
	all := func() string {
		return n.kubectl("get", "jobs,configmaps,roles,rolebindings,serviceaccounts", "-l", "app.kubernetes.io/managed-by=scale-sentry", "-o", "name")
	}
	before := all()

	listed := n.run("cleanup")
	assert.Regexp(t, `job/scale-sentry-load-\S+ +generator of run \S+ +keep: needs --running`, listed.stdout)
	assert.Regexp(t, `configmap/scale-sentry-history-\S+ +stored results +keep: needs --stored`, listed.stdout)
	assert.Equal(t, 2, n.run("cleanup", "--running").exit, "nobody confirmed it")
	assert.Zero(t, n.run("cleanup", "--running", "--stored", "--dry-run").exit)
	require.Equal(t, before, all())

	assert.Contains(t, n.run("cleanup", "--running", "--stored", "--yes").stdout, "keep: its fault may be active")
	assert.Regexp(t, `^job.batch/scale-sentry-restorer-\S+\nconfigmap/theirs\nrole\.\S+\nrolebinding\.\S+\nserviceaccount/\S+$`, all())

	assert.Zero(t, n.run("chaos", "revert", "deploy/cart").exit)
	n.eventually("all but their ConfigMap to go", 2*time.Minute, func() bool {
		return n.run("cleanup", "--stored", "--yes").exit == 0 && all() == "configmap/theirs"
	})
}
