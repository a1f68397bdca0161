// Package version names the running build.
package version

import "runtime/debug"

// linked is set at link time by `make build` and by releases.
var linked string

// String returns the release, or the module version of a `go install` build.
func String() string {
	if linked != "" {
		return linked
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
