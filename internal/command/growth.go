package command

import (
	"fmt"

	"github.com/tare/tare/internal/judge/growth"
	"github.com/tare/tare/internal/report"
	"github.com/tare/tare/internal/result"
)

// Growth is the flags that ask about growth with input size. GrowthOptions goes into report.Options.
type Growth struct{ report.GrowthOptions }

// Declare adds -expect and -at.
func (g *Growth) Declare(flags *Flags) {
	flags.Func("expect", "exit 1 if time or memory clearly grows faster with size than `class`, such as 'n log n'",
		func(text string) error {
			class, err := growth.ParseClass(text)
			g.Expect = &class
			return err
		})
	flags.Func("at", "estimate the cost at `size`, such as 10M; may repeat", func(text string) error {
		size, err := growth.ParseSize(text)
		g.At = append(g.At, size)
		return err
	})
}

// Conclude follows the report. It returns ErrNo if growth is clearly faster than
// -expect, and another error if the flags had nothing to apply to.
func (g *Growth) Conclude(c *Call, run *result.Run) error {
	if !g.Asked() {
		return nil
	}
	var answer error
	answered := false
	for _, curve := range growth.Fit(run) {
		verdict, note := g.Judge(run, curve)
		answered = answered || verdict != "" || g.Expect == nil
		if verdict == growth.Faster {
			c.Complain(note.String())
			answer = ErrNo
		}
	}
	if answered || run.Shard != nil {
		return answer
	}
	asked := "-at"
	if g.Expect != nil {
		asked = "-expect"
	}
	return fmt.Errorf("%s found no family of benchmarks: it needs results for %d or more whose names differ only in a size, "+
		"such as Sort/n=10, Sort/n=100 and Sort/n=1000",
		asked, growth.FewestSizes)
}
