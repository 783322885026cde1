package inspect

import (
	"strings"

	"github.com/tare/tare/benchlint"
	"github.com/tare/tare/internal/analysis/lint"
)

// A Rule is one thing that vet looks for.
type Rule struct {
	Name, Summary string
	Detail        string // with a wrong and a right example
	Runs          bool   // it needs the benchmark to run
}

// The rules that need a run.
const (
	costVaries     = "cost-varies"
	emptyLoop      = "empty-loop"
	memoryGrows    = "memory-grows"
	workAfterTimer = "work-after-timer"
)

// Rules returns the rules: first those that read, then those that run.
func Rules() []Rule {
	var rules []Rule
	for _, a := range benchlint.Analyzers() {
		summary, detail, _ := strings.Cut(a.Doc, "\n\n")
		rules = append(rules, Rule{Name: lint.RuleName(a), Summary: summary, Detail: detail})
	}
	return append(rules,
		Rule{costVaries, "the cost of an operation depends on the iteration count", `It rose at least fivefold over the last three counts that were tried, and was still
rising; or the total time hardly rose at all. Either way the result depends on
-benchtime. The usual causes are those of n-as-size, state-carried, no-loop and
setup-timed, in code that reading could not see into.

Wrong:

	for i := 0; b.Loop(); i++ {
		list.InsertSorted(i)
	}

Right:

	for b.Loop() {
		list.InsertSorted(500)
		list.Remove(500)
	}`, true},
		Rule{emptyLoop, "an operation is no slower than an empty loop", `It took no more than two cycles of this machine, as a turn of an empty loop may.
Either the compiler has deleted the work, or the work is too small to be told from
the loop around it.

Wrong:

	for i := range b.N {
		bits.OnesCount(uint(i))
	}

Right:

	for b.Loop() {
		for _, word := range words {
			sink += bits.OnesCount(word)
		}
	}`, true},
		Rule{memoryGrows, "memory grows with each iteration", `The heap grew in step with the iteration count, by 16 MiB or more. The collector's
work, and so ns/op, then depends on -benchtime, and a long run can exhaust memory.
A benchmark that sets aside room for b.N inputs or results is let be.

Wrong:

	for i := 0; b.Loop(); i++ {
		cache.Put(i, value)
	}

Right:

	for i := 0; b.Loop(); i++ {
		cache.Put(i%1024, value)
	}`, true},
		Rule{workAfterTimer, "goroutines go on working after the timer stops", `In each of three runs, goroutines that the benchmark started were still busy once it
had returned. Their work is missing from the result, and slows whatever runs next.

Wrong:

	for range b.N {
		queue.Submit(job)
	}

Right:

	for range b.N {
		queue.Submit(job)
	}
	queue.Drain()`, true},
	)
}
