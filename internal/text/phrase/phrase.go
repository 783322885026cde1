// Package phrase words parts of tare's messages: numbers, lists, quotations, and what a user may have meant to type.
package phrase

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// Roughly formats an estimate of time, rounded up, in a form that -time accepts.
func Roughly(d time.Duration) string {
	switch {
	case d <= 90*time.Second:
		return fmt.Sprintf("%.0fs", max(math.Ceil(d.Seconds()), 1))
	case d <= 3*time.Hour:
		return fmt.Sprintf("%.0fm", math.Ceil(d.Minutes()))
	}
	return fmt.Sprintf("%.0fh", math.Ceil(d.Hours()))
}

// Count returns n and a noun whose plural is regular.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Some joins the first three names, and counts the rest.
func Some(names []string) string {
	const most = 3
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// Clip cuts a text down to so many bytes, and marks the cut.
func Clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "..."
}
