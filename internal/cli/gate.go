package cli

import (
	"errors"
	"flag"
	"fmt"

	"github.com/tare/tare/internal/judge/budget"
	"github.com/tare/tare/internal/judge/gate"
	"github.com/tare/tare/internal/result"
)

// gateFlags make a command a gate.
type gateFlags struct{ gate.Options }

func (g *gateFlags) declare(flags *flag.FlagSet) {
	const usage = "exit 1 if a whole interval is worse than `percent`, and 2 if there is no evidence that it is not"
	flags.Func("fail-over", usage, func(text string) error {
		g.Limit = new(float64)
		return percentTo(g.Limit)(text)
	})
	flags.BoolVar(&g.Strict, "strict", false, "exit 1 on a gated row that is still unsettled")
}

// acceptTo returns the setter of -accept.
func acceptTo(all *[]result.Acceptance) func(string) error {
	return func(text string) error {
		a := budget.ParseAcceptance(text, "")
		if a.Problem != "" {
			return errors.New(a.Problem)
		}
		*all = append(*all, a)
		return nil
	}
}

const acceptUsage = "let what matches `'PATTERN: reason'` break its max-change this once; may repeat"

// mostNotices bounds what is said of rows that pass, since the report has them all.
const mostNotices = 5

// conclude says what a gate found, and returns what ends the command.
func conclude(c *call, answer gate.Answer) error {
	var notices int
	var lacks []error
	for i, f := range answer.Findings {
		text := f.Message
		if f.Remedy != "" && (i == 0 || f.Remedy != answer.Findings[i-1].Remedy) {
			text += "; " + f.Remedy
		}
		switch {
		case f.Status == gate.NoAnswer:
			lacks = append(lacks, errors.New(text))
		case f.Status == gate.Fail:
			c.stderr.Say("tare: " + text)
		case notices < mostNotices:
			notices++
			c.stderr.Warn(result.Diagnostic{Message: f.Message, Remedy: f.Remedy})
		}
	}
	for _, l := range answer.Lines {
		if l.Status == gate.NoAnswer {
			lacks = append(lacks, fmt.Errorf("%s:%d: %s; %s", l.Budget.File, l.Budget.Line, l.Complaint(), l.Lacks.Remedy))
		}
	}
	if answer.Status == gate.Fail {
		return errNo
	}
	return errors.Join(lacks...)
}
