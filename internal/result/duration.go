package result

import (
	"fmt"
	"math"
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
