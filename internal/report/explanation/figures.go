package explanation

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/tare/tare/internal/analysis/cause"
	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result/metric"
)

// amount formats a value, and as zero what the first operation left to the rest.
func amount(value float64, unit string) string {
	const leastBytes = 0.99 // keeps the rounding in a sampled profile from hiding an allocation of one byte
	m := metric.Of(unit)
	if m.Dimension == metric.InBytes {
		m.Floor = leastBytes
	}
	if value < m.Floor {
		value = 0
	}
	return document.Quantity(value, unit)
}

// digits returns how many significant digits some samples allow: one under 10, two under
// 1,000, and so on, since it takes a hundred times as many to make the error a tenth.
func digits(samples float64) int { return int(math.Log10(max(math.Round(samples), 1))+3) / 2 }

// quantity matches the number and the symbol of a formatted value.
var quantity = regexp.MustCompile(`^(\d+(?:\.(\d+))?)(\pL*)$`)

// estimate formats a cost with no more digits than its standard error allows, and with at least one.
func estimate(value, standardError float64, m profdiff.Metric) string {
	const (
		mostWaitError = 0.1  // of a wait; keeps two digits for a few long ones, since each was timed
		exact         = 1e-4 // of a cost; an error below it touches no digit that is shown

		// A profile has one record for all the tiny objects of a block, so a count that is not whole is a guess.
		leastCountError = 0.05
	)
	if slices.Contains([]profdiff.Metric{profdiff.Block, profdiff.Mutex, profdiff.Asleep}, m) {
		standardError = min(standardError, mostWaitError*value)
	}
	if m == profdiff.Objects && math.Abs(value-math.Round(value)) > exact*value {
		standardError = max(standardError, leastCountError*value)
	}
	text := amount(value, words(m).unit)
	match := quantity.FindStringSubmatch(text)
	if match == nil || text == "0" || standardError <= exact*value {
		return text
	}
	// The digits are those of the number as it is shown, which may be of KiB.
	number, _ := strconv.ParseFloat(match[1], 64)
	allowed := digits(math.Pow(value/standardError, 2))
	number, _ = strconv.ParseFloat(strconv.FormatFloat(number, 'g', allowed, 64), 64)
	decimals := allowed - 1 - int(math.Floor(math.Log10(number)))
	return strconv.FormatFloat(number, 'f', min(max(decimals, 0), len(match[2])), 64) + match[3]
}

// shownErrors returns the errors to round a cost by. If it changed, they keep the two sides from looking alike.
func shownErrors(c cause.Cost, changed bool) [2]float64 {
	if !changed {
		return c.Errors
	}
	limit := math.Abs(c.Head-c.Base) / 4
	return [2]float64{min(c.Errors[cause.Base], limit), min(c.Errors[cause.Head], limit)}
}

// pair formats a cost on each side.
func pair(c cause.Cost, changed bool) (base, head string) {
	errors := shownErrors(c, changed)
	return estimate(c.Base, errors[cause.Base], c.Metric), estimate(c.Head, errors[cause.Head], c.Metric)
}

// percent formats a share in whole percent, or in tens if its standard error allows no more.
func percent(share, standardError float64) string {
	const roughly = 0.1 // keeps a share that is known to within several percent from being rounded further
	switch {
	case share > 0 && share < 0.005:
		return "under 1%"
	case standardError >= roughly && share >= roughly:
		return fmt.Sprintf("%.0f0%%", 10*share)
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}
