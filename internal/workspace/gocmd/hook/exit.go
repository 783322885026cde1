//go:build ignore

package pprof

import "internal/runtime/exithook"

// tareAtExit runs f when main returns or os.Exit is called with status 0.
func tareAtExit(f func()) { exithook.Add(exithook.Hook{F: f}) }
