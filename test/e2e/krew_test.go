//go:build e2e

package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func needProgram(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil && os.Getenv("CI") == "" {
		t.Skipf("needs %s, which .ci/run installs", name)
	}
	require.NoError(t, err)
	return path
}

// shell runs a script in dir, with env on top of the test's own environment.
func shell(t *testing.T, dir, script string, env ...string) string {
	t.Helper()
	command := exec.Command("bash", "-euo", "pipefail", "-c", script)
	command.Dir, command.Env = dir, append(os.Environ(), env...)
	out, err := command.CombinedOutput()
	require.NoError(t, err, "%s\n%s", script, out)
	return string(out)
}

// A release as its workflow makes one, for this machine's platform only, and an install as a user does one.
// Compiling beside the tests that measure time would disturb them, so it runs before those.
func TestKrewInstallsARelease(t *testing.T) {
	needProgram(t, "goreleaser")
	krew := needProgram(t, "krew")
	checkout, home := t.TempDir(), t.TempDir()
	archives := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(checkout, "dist"))))
	defer archives.Close()

	shell(t, repoRoot, `tar -c --exclude=./bin --exclude=./dist --exclude=./.git . | tar -x -C "$CHECKOUT"`, "CHECKOUT="+checkout)
	shell(t, checkout, `
		sed -i "s/goos: \[.*/goos: [linux]/; s/goarch: \[.*/goarch: [$ARCH]/" .goreleaser.yaml
		commit() { git add -A && git -c user.name=test -c user.email=test@example.invalid commit -qm "$1"; }
		git init -q && git remote add origin "$URL/team/repository.git" && commit source && git tag v0.1.0
		goreleaser release --clean --skip=publish
		go run ./tools/krew -homepage "$URL" -base-url "$URL" >plugins/scale-sentry.yaml
		commit index`, "URL="+archives.URL, "ARCH="+runtime.GOARCH)

	n := newNamespace(t)
	n.deploy(app{NoHPA: true})
	// The plugin that the other tests use comes first on PATH, and is left out here.
	_, path, _ := strings.Cut(os.Getenv("PATH"), string(os.PathListSeparator))
	require.NoError(t, os.Symlink(krew, filepath.Join(home, "kubectl-krew")))
	env := []string{
		"KREW_ROOT=" + home + "/krew", "KREW_NO_UPGRADE_CHECK=1", "XDG_STATE_HOME=" + home, "NS=" + n.name, "CHECKOUT=" + checkout,
		"PATH=" + strings.Join([]string{home + "/krew/bin", home, home + "/krew/store/scale-sentry/v0.1.0", path}, ":"),
	}
	shell(t, home, `kubectl krew index add team "$CHECKOUT" && kubectl krew install team/scale-sentry && rm -r "$CHECKOUT"/bin`, env...)

	assert.Equal(t, "LICENSE kubectl-scale_sentry kubectl_complete-scale_sentry scale-sentry-agent-linux-amd64 scale-sentry-agent-linux-arm64\n",
		shell(t, home, `LC_ALL=C ls krew/store/scale-sentry/v0.1.0 | xargs`, env...))
	assert.Equal(t, "v0.1.0\n", shell(t, home, `kubectl scale-sentry version`, env...))
	assert.Contains(t, shell(t, home, `kubectl scale-sentry validate deploy/billing -n $NS --traffic-only --duration 1s`, env...), "Pass: 10 of 10")
	for typed, offered := range map[string]string{
		`validate -n $NS ""`:              "deployment/billing",
		`chaos scale-zero -n $NS deploy/`: "deploy/billing",
		`audit -n $NS p`:                  "pdb",
		`validate -n ${NS%?}`:             n.name,
		`validate --context ""`:           n.kubectl("config", "current-context"),
	} {
		assert.Contains(t, strings.Fields(shell(t, home, "kubectl __complete scale-sentry "+typed, env...)), offered, typed)
	}
	shell(t, home, `kubectl krew uninstall scale-sentry && test ! -e krew/bin/kubectl-scale_sentry`, env...)
}
