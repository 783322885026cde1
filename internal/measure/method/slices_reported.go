package method

import (
	"math"
	"slices"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// A metric that a benchmark reports may come from a clock of its own, which goes on during a
// pause. So each sliced sample borrows those from a whole one. One that goes with the time of an
// operation is scaled to the sliced sample's time, and so shares its precision.

// reportedMetrics holds the units that vary, each with the power of the time that it goes with: 1, -1 or 0.
type reportedMetrics map[string]float64

// varying returns the units that a side's sample reports, and that differ from the calibration's.
func varying(t *Trial, side int, s *result.Sample) []string {
	return slices.DeleteFunc(slices.Clone(s.Reported), func(unit string) bool {
		differs := func(r result.Round) bool { return r.Samples[side].Values[unit] != s.Values[unit] }
		return unit != metric.Time && !slices.ContainsFunc(t.Calibration, differs)
	})
}

// findReported returns the metrics of some whole rounds.
func findReported(t *Trial, rounds []result.Round) reportedMetrics {
	found := make(reportedMetrics)
	for _, r := range rounds {
		for _, side := range r.Order {
			for _, unit := range varying(t, side, r.Samples[side]) {
				found[unit] = powerOfTime(rounds, unit)
			}
		}
	}
	return found
}

// mostUnexplained is the part of a metric's variation that may be left once that of the time is taken out.
const mostUnexplained = 0.25

// powerOfTime returns 1 if a metric rose and fell with the time, -1 if against it, and otherwise 0.
func powerOfTime(rounds []result.Round, unit string) float64 {
	variation := func(power float64) (total float64) {
		for _, side := range rounds[0].Order {
			rest := result.Each(rounds, func(r result.Round) float64 {
				return math.Log(r.Samples[side].Values[unit]) - power*math.Log(r.Pace(side))
			})
			total += slices.Max(rest) - slices.Min(rest)
		}
		return total
	}
	for _, power := range []float64{1, -1} {
		if variation(power) < mostUnexplained*variation(0) {
			return power
		}
	}
	return 0
}

// borrow replaces the reported metrics of a sliced round with those of a whole one.
func (m reportedMetrics) borrow(sliced, whole result.Round) {
	for _, side := range sliced.Order {
		s, lender := sliced.Samples[side], whole.Samples[side]
		for unit, power := range m {
			delete(s.Values, unit)
			if value, ok := lender.Value(unit); ok {
				s.Set(value*math.Pow(sliced.Pace(side)/whole.Pace(side), power), unit)
			}
		}
		s.Quantiles = lender.Quantiles
	}
}
