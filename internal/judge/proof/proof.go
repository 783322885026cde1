// Package proof judges what edits did, from the samples that were taken without them.
package proof

import (
	"cmp"
	"math"
	"slices"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// An Effect is what the edits of a trial do: the side that has them against the one that does not.
type Effect struct {
	result.Trial
	Time   compare.Row
	Allocs *compare.Row // nil unless they differ
}

// Of returns the effect of one of a proof's trials.
func Of(p *result.Proof, t result.Trial) Effect {
	none := math.NaN()
	e := Effect{Trial: t, Time: compare.Row{Base: none, Head: none, Change: none, Low: none, High: none, Verdict: compare.Failed}}
	if t.Side == 0 {
		return e
	}
	pass := p.Passes[t.Pass]
	b := against(pass.Benchmark, t.Side)
	for _, row := range compare.Benchmark(b, pass.Rules, b.End) {
		switch {
		case row.Unit == metric.Time:
			e.Time = row
		case row.Unit == metric.Allocs && row.Verdict.Differs():
			e.Allocs = &row
		}
	}
	return e
}

// against returns a benchmark with one of its other sides as the base, and its first as the head.
func against(b *result.Benchmark, side int) *result.Benchmark {
	pair := *b
	pair.Outcomes, pair.Rounds = []result.Outcome{b.Outcomes[side], b.Outcomes[0]}, nil
	for _, r := range b.Rounds {
		if r.Samples[side] != nil && r.Samples[0] != nil {
			r.Samples = []*result.Sample{r.Samples[side], r.Samples[0]}
			pair.Rounds = append(pair.Rounds, r)
		}
	}
	return &pair
}

// A Judgement is the effects of all the trials of a proof.
type Judgement struct {
	Effects []Effect // those that changed the time first, and of those the largest
	Whole   *Effect  // nil if it was not measured

	// Sum is the change that the effects would make together, if each added its own time. Adds is false
	// if that is clearly not the whole's.
	Sum  float64
	Adds bool
}

// leastGap, of the whole change, keeps a difference from its parts that is real but slight from being reported.
const leastGap = 0.2

// Judge returns the effects of a proof's trials, and whether they account for the whole.
func Judge(p *result.Proof) Judgement {
	j := Judgement{Adds: true}
	var sum, variance float64
	for _, t := range p.Trials {
		e := Of(p, t)
		j.Effects = append(j.Effects, e)
		if !math.IsNaN(e.Time.Low) {
			sum += part(e.Time.Change)
			variance += math.Pow(margin(e.Time), 2)
		}
	}
	slices.SortStableFunc(j.Effects, func(a, b Effect) int { return cmp.Compare(b.size(), a.size()) })
	if p.Whole == nil {
		return j
	}
	j.Whole, j.Sum = new(Of(p, *p.Whole)), sum/(1-sum)
	if sum >= 1 {
		j.Sum = math.Inf(1)
	}
	whole := part(j.Whole.Time.Change)
	noise := math.Sqrt(variance + math.Pow(margin(j.Whole.Time), 2))
	// A whole with no interval gives no number, and so no gap.
	gap := math.Abs(sum-whole) > max(noise, leastGap*math.Abs(whole), p.Passes[p.Whole.Pass].Rules.Tolerance)
	j.Adds = !gap
	return j
}

// part returns a change as a part of the head's time, in which those of several edits can be added.
func part(change float64) float64 { return change / (1 + change) }

func margin(row compare.Row) float64 { return (part(row.High) - part(row.Low)) / 2 }

// size ranks effects: by their part of the time if they changed it, and then those that are not settled.
func (e Effect) size() float64 {
	switch {
	case e.Time.Verdict.Differs():
		return math.Abs(part(e.Time.Change))
	case e.Time.Verdict == compare.Same:
		return -1
	}
	return 0
}
