// Package krew holds what a release ships beside the programs.
package krew

import _ "embed"

//go:embed kubectl_complete-scale_sentry
var completionScript string

// CompletionScript is the program by which kubectl completes the plugin.
func CompletionScript() string { return completionScript }
