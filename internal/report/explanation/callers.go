package explanation

import (
	"fmt"
	"math"
	"slices"

	"github.com/tare/tare/internal/analysis/cause"
	"github.com/tare/tare/internal/analysis/profdiff"
)

// mostCallerLines keeps a cause's callers from hiding its source.
const mostCallerLines = 10

// callers lists some callers in at most so many lines, each with its own beneath it.
func (w writer) callers(callers []cause.Caller, room int) (lines []string) {
	const mostShown = 4 // at each level; keeps the small ones to a line together
	shown := callers
	if len(callers) > min(mostShown+1, room) {
		shown = callers[:min(mostShown, max(room-1, 0))]
	}
	rest := callers[len(shown):]
	spare := room - len(shown) - min(len(rest), 1)
	for _, c := range shown {
		at := w.position(c.File, c.Line)
		for _, line := range c.OtherLines {
			at += fmt.Sprint(", ", line)
		}
		lines = append(lines, fmt.Sprintf("%s called from %s (%s)", percent(c.Share, c.Error), profdiff.Short(c.Function), at))
		for _, line := range w.callers(c.Callers, spare) {
			lines, spare = append(lines, "  "+line), spare-1
		}
	}
	if len(shown) > 0 && len(rest) > 0 {
		var share float64
		for _, c := range rest {
			share += c.Share
		}
		lines = append(lines, fmt.Sprintf("%s from the next %d", percent(share, 0), len(rest)))
	}
	return lines
}

// repeatsCallers reports whether c is on the line of an earlier cause, and came through its callers in much the same parts.
func repeatsCallers(c, earlier cause.Cause) bool {
	const alike = 0.15 // between two shares; keeps a cost that comes another way from going unsaid
	differs := func(caller cause.Caller) bool {
		return !slices.ContainsFunc(earlier.Callers, func(old cause.Caller) bool {
			return old.Function == caller.Function && math.Abs(old.Share-caller.Share) < alike
		})
	}
	return c.File == earlier.File && c.Line == earlier.Line && !slices.ContainsFunc(c.Callers, differs)
}
