package report

import (
	"fmt"
	"strings"

	"github.com/tare/tare/internal/benchtext"
	"github.com/tare/tare/internal/result"
)

// Bench writes a run's samples in the standard benchmark format. If it has
// several sides, they follow one another under the configuration key "side".
func Bench(run *result.Run) (text []byte) {
	if len(run.Sides) == 1 {
		return benchtext.Format(run)
	}
	for side, name := range SideNames(run) {
		text = fmt.Appendf(text, "side: %s\n%s", strings.Join(strings.Fields(name), " "), benchtext.Format(oneSide(run, side)))
	}
	return text
}

// oneSide returns run as it would be with only that side. The samples are shared.
func oneSide(run *result.Run, side int) *result.Run {
	one := *run
	one.Sides, one.Benchmarks = run.Sides[side:side+1], nil
	for _, b := range run.Benchmarks {
		own := *b
		own.Outcomes, own.Rounds = b.Outcomes[side:side+1], nil
		for _, round := range b.Rounds {
			round.Samples = round.Samples[side : side+1]
			own.Rounds = append(own.Rounds, round)
		}
		one.Benchmarks = append(one.Benchmarks, &own)
	}
	return &one
}
