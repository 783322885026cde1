package benchtext

import (
	"maps"
	"slices"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// FromRun returns the counted samples of one side of a run, as if go test had
// printed them with all their digits.
func FromRun(run *result.Run, side int) *File {
	c := newCollector()
	c.Unrounded = true
	for _, unit := range slices.Sorted(maps.Keys(run.Rules.Directions)) {
		c.Metadata = append(c.Metadata, Metadatum{Unit: unit, Key: "better", Value: string(run.Rules.Directions[unit])})
	}
	for _, b := range run.Benchmarks {
		if side >= len(b.Outcomes) {
			continue
		}
		o := b.Outcomes[side]
		if o.State != result.Absent && (o.State != result.Runs || len(b.With(result.Counted)) == 0) {
			c.Endings = append(c.Endings, Ending{fullName(b), o})
			continue
		}
		config := c.config(settingsOf(run, b))
		for _, round := range b.With(result.Counted) {
			if side < len(round.Samples) && round.Samples[side] != nil && len(round.Samples[side].Values) > 0 {
				c.addSample(config, b, round, side)
			}
		}
	}
	if run.Broken && side == len(run.Sides)-1 {
		c.Deaths = append(c.Deaths, Death{Reason: "its tests, its TestMain or its program failed"})
	}
	return c.finish()
}

func (c *collector) addSample(config *Config, b *result.Benchmark, round result.Round, side int) {
	s := round.Samples[side]
	c.Unrounded = c.Unrounded && !s.Truncated
	units := slices.SortedFunc(maps.Keys(s.Values), metric.Compare)
	values := make([]float64, len(units))
	for i, unit := range units {
		values[i] = counted(round, side, unit)
	}
	shape := c.shape(units)
	for i := range shape.Units {
		shape.Units[i].Written, _ = untidy(units[i]) // for filters to match; the values stay tidy
	}
	c.add(config, []byte(fullName(b)), shape, values)
	c.last.Origin = b
}
