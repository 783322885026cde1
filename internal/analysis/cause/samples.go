package cause

import (
	"fmt"
	"math"
	"slices"

	"github.com/tare/tare/internal/analysis/profdiff"
)

// This file says how far the figures of a sampled profile can be trusted.

// fewestSamples keeps a line that a few samples happened to hit from being a finding.
const fewestSamples = 8

// few reports whether a cost with some standard error rests on too few samples. Waits never do:
// each is timed, so one long wait is as real as many short ones.
func few(m profdiff.Metric, cost, standardError float64) bool {
	if standardError == 0 || slices.Contains(waits(), m) {
		return false
	}
	return math.Round(math.Pow(cost/standardError, 2)) < fewestSamples
}

// few reports whether c rests on too few samples, on the side that has more of it.
func (c Cost) few() bool {
	if c.Base > c.Head {
		return few(c.Metric, c.Base, c.Errors[Base])
	}
	return few(c.Metric, c.Head, c.Errors[Head])
}

// few reports whether the cost of a line rests on too few samples.
func (l lines) few(m profdiff.Metric, line int) bool {
	return few(m, l.cost[line], math.Sqrt(l.variance[line]))
}

// single returns the place of a line, or the function's start if a few samples are all that single it out.
func (l lines) single(m profdiff.Metric, line int) place {
	if l.few(m, line) {
		return l.start()
	}
	return l.at(line)
}

// costOf returns the cost of some stacks.
func costOf(m profdiff.Metric, s *profdiff.Series) Cost {
	return Cost{m, s.Mean(Base), s.Mean(Head), s.Errors()}
}

// changeOf returns the cost that a difference is in.
func changeOf(m profdiff.Metric, d profdiff.Diff) Cost { return Cost{m, d.Base, d.Head, d.Errors} }

// shareError returns the standard error of a share, given the cost or the change that it is of
// a whole, and the errors of that on each side.
func shareError(share, part float64, errors [2]float64) float64 {
	return share * ratio(math.Hypot(errors[Base], errors[Head]), math.Abs(part)) * math.Sqrt(max(1-share, 0))
}

// ShareError returns the standard error that sampling gives a share, of the total or of the change, that c has.
func (c Cost) ShareError(share float64) float64 { return shareError(share, c.Head-c.Base, c.Errors) }

// dropFew removes the causes that rest on too few samples. Those that the compiler or the source give are exact.
func (e *Evidence) dropFew(causes []Cause) []Cause {
	return slices.DeleteFunc(causes, func(c Cause) bool {
		decided := c.Kind == Inline || c.Kind == Bounds
		if decided || len(c.Costs) == 0 || !c.Costs[0].few() {
			return false
		}
		e.droppedFew = true
		return true
	})
}

// fewRemarks says that causes were left out, if they were and that leaves room for them.
func (e *Evidence) fewRemarks(causes []Cause) []string {
	if !e.droppedFew || len(causes) >= mostCauses {
		return nil
	}
	return []string{fmt.Sprintf("What rests on fewer than %d samples is not given as a cause; a longer profile may show more.", fewestSamples)}
}

// start returns the place of the first line of a function, which stands for it as a whole.
func (p place) start() place {
	if p.decl == nil {
		return p
	}
	return p.at(p.decl.First)
}
