package document

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"golang.org/x/perf/benchunit"

	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/text/phrase"
)

// Quantity formats a value to four digits, with the symbol of a time or a size.
func Quantity(value float64, unit string) string {
	symbol := map[metric.Dimension]string{metric.InSeconds: "s", metric.InBytes: "B"}[metric.Of(unit).Dimension]
	size := math.Abs(value)
	switch {
	case math.IsNaN(value):
		return ""
	case value == 0:
		return "0"
	case symbol != "s" && size < 1000 && size >= 0.001:
		return strconv.FormatFloat(value, 'g', 4, 64) + symbol
	case symbol == "" && size < 100_000 && size >= 1:
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return benchunit.Scale(value, benchunit.ClassOf(unit)) + symbol
}

// Percent formats a change, with its sign, and with more digits the smaller it is.
func Percent(change float64) string {
	switch size := math.Abs(change); {
	case math.IsNaN(change):
		return ""
	case size < 0.00005:
		return "0%"
	case size < 0.001:
		return fmt.Sprintf("%+.2f%%", 100*change)
	case size < 0.9995:
		return fmt.Sprintf("%+.1f%%", 100*change)
	case size < 1e4:
		return fmt.Sprintf("%+.0f%%", 100*change)
	}
	return "+∞%"
}

// Percents formats the interval of a change.
func Percents(low, high float64) string { return Percent(low) + " to " + Percent(high) }

// Interval formats an interval for a table, which leaves out one whose ends would print alike.
func Interval(low, high float64, format func(float64) string) string {
	if low < high && format(low) != format(high) {
		return format(low) + " to " + format(high)
	}
	return ""
}

// Factor formats a ratio, which is not to be mistaken for a change: 2.3x is +130%.
func Factor(ratio float64) string {
	if ratio >= 100 {
		return fmt.Sprintf("%.0fx", ratio)
	}
	return fmt.Sprintf("%.1fx", ratio)
}

// Seconds formats a duration roughly.
func Seconds(s float64) string {
	return phrase.Roughly(time.Duration(min(s, 1e9) * float64(time.Second)))
}
