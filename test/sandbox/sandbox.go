// Package sandbox keeps the recordings that tests make out of the user's state folder.
package sandbox

import (
	"log"
	"os"
	"testing"
)

// Run runs a package's tests with a state folder of their own, and returns the exit code.
func Run(m *testing.M) int {
	folder, err := os.MkdirTemp("", "scale-sentry-state")
	if err == nil {
		err = os.Setenv("XDG_STATE_HOME", folder)
	}
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	return m.Run()
}
