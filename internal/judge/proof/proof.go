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

	// Retired says that it was settled at a look, after which the pass went on without it.
	Retired bool

	// Hollow says that without the edits the benchmark is so much faster than on either side that it may not be doing its work.
	Hollow bool
}

// Of returns the effect of one of a proof's trials.
func Of(p *result.Proof, t result.Trial) Effect {
	if t.Without == 0 {
		none := math.NaN()
		return Effect{Trial: t, Time: compare.Row{Base: none, Head: none, Change: none, Low: none, High: none, Verdict: compare.Failed}}
	}
	pass := p.Passes[t.Pass]
	return In(pass, t, pass.Benchmark.End)
}

// In returns the effect of a trial in a pass, if its sampling ends now for the given reason.
func In(pass result.ProofPass, t result.Trial, end result.End) Effect {
	pair := *pass.Benchmark
	pair.Outcomes, pair.Rounds = []result.Outcome{pair.Outcomes[t.Without], pair.Outcomes[t.With]}, nil
	for _, r := range pass.Benchmark.Rounds {
		r.Samples = []*result.Sample{r.Samples[t.Without], r.Samples[t.With]}
		if !slices.Contains(r.Samples, nil) {
			pair.Rounds = append(pair.Rounds, r)
		}
	}
	e := Effect{Trial: t, Retired: len(pair.With(result.Counted)) < len(pass.Benchmark.With(result.Counted))}
	if e.Retired {
		end = result.Settled
	}
	for _, row := range compare.Benchmark(&pair, pass.Rules, end) {
		switch {
		case row.Unit == metric.Time:
			e.Time = row
		case row.Unit == metric.Allocs && row.Verdict.Differs():
			e.Allocs = &row
		}
	}
	return e
}

// A Judgement is the effects of all the trials of a proof.
type Judgement struct {
	Effects []Effect // those that changed the time first, and of those the largest
	Whole   *Effect  // nil if it was not measured

	// Sum is the change that the effects would make together, if each added its own time. Gap says
	// that this is clearly not the whole's, and Adds that it fits. Neither holds unless the whole has an interval.
	Sum       float64
	Gap, Adds bool
}

const (
	// leastGap, of the whole change, keeps a difference from its parts that is real but slight from being reported.
	leastGap = 0.2
	// hollowFactor keeps a regression that another edit happens to offset from passing for lost work.
	hollowFactor = 2
)

// Judge returns the effects of a proof's trials, and whether they account for the whole.
func Judge(p *result.Proof) Judgement {
	var j Judgement
	var sum, variance float64
	for _, t := range p.Trials {
		e := Of(p, t)
		j.Effects = append(j.Effects, e)
		if math.IsNaN(e.Time.Low) {
			continue
		}
		// What was taken back after the others is a part of the time that those left.
		left := 1.0
		if t.Bond == result.Needed {
			left = max(1-sum, 0)
		}
		sum += left * part(e.Time.Change)
		variance += math.Pow(left*margin(e.Time), 2)
	}
	slices.SortStableFunc(j.Effects, func(a, b Effect) int { return cmp.Compare(b.size(), a.size()) })
	if p.Whole == nil {
		return j
	}
	j.Whole, j.Sum = new(Of(p, *p.Whole)), sum/(1-sum)
	if sum >= 1 {
		j.Sum = math.Inf(1)
	}
	for i, e := range j.Effects {
		j.Effects[i].Hollow = e.Bond != result.Needed && 1+e.Time.Low > hollowFactor*max(1, 1+j.Whole.Time.High)
	}
	whole := part(j.Whole.Time.Change)
	noise := math.Sqrt(variance + math.Pow(margin(j.Whole.Time), 2))
	allowed := max(noise, leastGap*math.Abs(whole), p.Passes[p.Whole.Pass].Rules.Tolerance)
	j.Gap, j.Adds = math.Abs(sum-whole) > allowed, math.Abs(sum-whole) <= allowed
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
