package report

import (
	"fmt"
	"strings"

	"github.com/tare/tare/internal/format/benchtext"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
)

// Bench writes a run's samples in the standard benchmark format. If it has
// several sides, they follow one another under the configuration key "side".
func Bench(run *result.Run) (text []byte) {
	if len(run.Sides) == 1 {
		return samples(run)
	}
	for side, name := range SideNames(run) {
		name = document.Comment(strings.Join(strings.Fields(name), " "))
		text = fmt.Appendf(text, "side: %s\n%s", name, samples(oneSide(run, side)))
	}
	return text
}

// samples writes a run of one side, with no control character but its tabs and line
// ends, and no comment that could be read as a result.
func samples(run *result.Run) (text []byte) {
	for line := range strings.Lines(string(benchtext.Format(run))) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		for i, field := range fields {
			fields[i] = document.Printable(field)
		}
		line = strings.Join(fields, "\t")
		if strings.HasPrefix(line, "#") {
			line = document.Comment(line)
		}
		text = append(text, line+"\n"...)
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
