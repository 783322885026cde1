package measure

import (
	"slices"

	"github.com/tare/tare/internal/result"
)

// NotContinued is the warning on a benchmark to whose earlier rounds nothing could be added.
var NotContinued = result.Diagnostic{
	Code:    "not-continued",
	Message: "it could not be measured in the same way as before, so it was left as it was",
	Remedy:  "compare it afresh, without -continue",
}

// recall has the pilot start from the fallbacks that an earlier run of the benchmark had come to, if there was one.
func (t *trial) recall(earlier *result.Benchmark) {
	t.earlier = earlier
	if earlier == nil {
		return
	}
	t.apart, t.inOrder = earlier.Sampling.Apart, earlier.Sampling.InOrder
	t.Crowds = earlier.Sampling.Crowds
	if earlier.Sampling.Retried {
		t.retry("in an earlier run")
	}
}

// resume follows the pilot of a benchmark that an earlier run left unsure, and takes in that run's rounds.
func (t *trial) resume() {
	b, earlier := t.Benchmark, t.earlier
	t.earlier = nil
	counted := earlier.With(result.Counted)
	switch {
	case len(counted) == 0 || !t.worthSampling():
		return
	case b.Method != earlier.Method || t.inOrder != earlier.Sampling.InOrder:
		// To start afresh would give chance more tries at the same looks.
		b.Warnings = append(b.Warnings, NotContinued)
		t.finish(result.Cut)
		return
	}
	b.Rounds, t.Counted = slices.Concat(earlier.Rounds, b.Rounds), counted
	b.Seconds, b.Why = b.Seconds+earlier.Seconds, earlier.Why
	t.lastRound = t.engine.lastRoundOf(counted)

	t.Size.Length, t.Size.Short, t.full = earlier.Sampling.Length, earlier.Sampling.Short, earlier.Sampling.Full
	t.Size.Checked = t.needsLongRounds()
	if t.full {
		t.goTest = t.sizeGoTest()
		t.goTest.cold = earlier.Sampling.Cold
	}
	t.extend(earlier.End, t.Budget)
}
