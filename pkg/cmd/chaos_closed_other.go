//go:build !unix

package cmd

import "os"

// hungUp cannot be told on Windows without writing.
func hungUp(*os.File) bool { return false }
