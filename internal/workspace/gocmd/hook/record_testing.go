//go:build ignore

// This file joins package testing only in binaries that are built to record.

package testing

import "runtime/pprof"

func init() { tare.recorder = pprof.TareRecorder }
