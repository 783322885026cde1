package why

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"time"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/analysis/tracesum"
	"github.com/tare/tare/internal/gosource"
	"github.com/tare/tare/internal/result"
)

// readRecording reads a profile, or makes one from a trace of the waits that no
// profile shows: sleeps, the network, and slow system calls.
func readRecording(ctx context.Context, r result.Recording) (*profdiff.File, error) {
	// A quicker call is work, and is in the CPU profile.
	const slowCall = 200 * time.Microsecond
	defer os.Remove(r.Path)
	content, err := os.ReadFile(r.Path)
	if err != nil {
		return nil, err
	}
	if r.Kind != result.Trace {
		return profdiff.Parse(content)
	}
	summary, err := tracesum.Read(ctx, bytes.NewReader(content), nil)
	if err != nil {
		return nil, err
	}
	// A goroutine that sleeps while others work holds nothing up.
	quiet := time.Duration(summary.Quiet() * float64(summary.Duration))
	var sleeps []profdiff.Sleep
	for _, w := range summary.Waits {
		via := cmp.Or(w.Via, string(w.Reason))
		switch {
		case w.Reason == tracesum.Sleep:
			via = "time.Sleep"
		case w.Reason == tracesum.Network:
		case w.Reason != tracesum.SystemCall || w.Time < slowCall*time.Duration(w.Count):
			continue
		}
		sleeps = append(sleeps, profdiff.Sleep{Count: w.Count, Time: min(w.Time, quiet), Frames: []profdiff.Frame{
			{Function: via}, {Function: w.Place.Function, Position: gosource.Position{File: w.Place.File, Line: w.Place.Line}},
		}})
	}
	return profdiff.FromSleeps(sleeps), nil
}
