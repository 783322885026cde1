package gate

import (
	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/result"
)

// A Lack is why a gated row is no evidence. The zero value means that it is.
type Lack struct {
	Reason string // completes a sentence that begins with the row's name
	Remedy string
}

// lackOf returns what keeps a row that is not beyond its limit from passing.
func lackOf(row compare.Row, limit float64) Lack {
	b := row.Benchmark
	switch {
	case b.Unproven:
		return unproven()
	case b.Outcomes[0].State == result.Hung:
		return Lack{"timed out in the base, so it has no interval", "if it is only slow, raise -timeout"}
	case b.Identical || b.Outcomes[0].State != result.Runs:
		return Lack{}
	case row.Unbounded():
		return noInterval(b, row.Pairs)
	case row.Verdict == compare.Worse && row.Leans(limit):
		return stillBeyond(b)
	}
	return Lack{}
}

func unproven() Lack {
	return Lack{"is unproven, since its samples could miss a change", "its notes in the report say why"}
}

// noInterval explains why so many samples of b gave no interval.
func noInterval(b *result.Benchmark, samples int) Lack {
	const narrow = "allow a longer -max-time, or measure less"
	switch {
	case b.Unlisted:
		return Lack{"was never listed, so it has no interval", narrow}
	case b.End == result.Cut:
		return Lack{"was cut short before it had an interval", narrow}
	case b.End == result.OutOfTime && samples == 0:
		return Lack{"is too slow to sample, so it has no interval", "allow a longer -time"}
	}
	return Lack{"has too few samples for an interval", moreSamples(b)}
}

func stillBeyond(b *result.Benchmark) Lack {
	return Lack{"has its estimate beyond the limit, and the samples did not settle it", moreSamples(b)}
}

func moreSamples(b *result.Benchmark) string {
	if b.End == "" {
		return "take more samples a side, as go test -count 10 does"
	}
	return "allow a longer -time, or measure on a quieter machine"
}
