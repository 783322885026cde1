package command

import (
	"errors"
	"fmt"

	"github.com/tare/tare/internal/judge/budget"
	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/judge/gate"
	"github.com/tare/tare/internal/result"
)

// Gate is the flags that make a command a gate.
type Gate struct{ gate.Options }

// Declare adds -fail-over and -strict.
func (g *Gate) Declare(flags *Flags) {
	const usage = "exit 1 if a whole interval is worse than `percent`, and 2 if there is no evidence that it is not"
	flags.Func("fail-over", usage, func(text string) error {
		g.Limit = new(float64)
		return PercentTo(g.Limit)(text)
	})
	flags.BoolVar(&g.Strict, "strict", false, "exit 1 on a gated row that is still unsettled")
}

// Judge returns the answer on a report. Each commit of a range must pass by itself.
func (g *Gate) Judge(r *compare.Report) (answer gate.Answer) {
	if !r.Run.Range {
		return gate.Judge(r, g.Options)
	}
	for _, pass := range r.Run.More {
		var findings []gate.Finding
		switch {
		case pass.Omitted == nil:
			findings = gate.Judge(compare.Run(pass), g.Options).Findings
		case g.Limit != nil:
			findings = []gate.Finding{{
				Status: gate.NoAnswer, Message: "-fail-over has nothing to judge, since " + pass.Omitted.Message, Remedy: pass.Omitted.Remedy,
			}}
		}
		for _, f := range findings {
			f.Message = "at " + pass.Sides[1].Label + ": " + f.Message
			answer.Status, answer.Findings = max(answer.Status, f.Status), append(answer.Findings, f)
		}
	}
	return answer
}

// AcceptTo returns the setter of -accept.
func AcceptTo(all *[]result.Acceptance) func(string) error {
	return func(text string) error {
		a := budget.ParseAcceptance(text, "")
		if a.Problem != "" {
			return errors.New(a.Problem)
		}
		*all = append(*all, a)
		return nil
	}
}

// AcceptUsage describes -accept.
const AcceptUsage = "let what matches `'PATTERN: reason'` break its max-change this once; may repeat"

// mostNotices bounds what is said of rows that pass, since the report has them all.
const mostNotices = 5

// Conclude says what a gate found, and returns what ends the command.
func (c *Call) Conclude(answer gate.Answer) error {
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
			c.Complain(text)
		case notices < mostNotices:
			notices++
			c.Warn(result.Diagnostic{Code: "gate-notice", Message: f.Message, Remedy: f.Remedy})
		}
	}
	for _, l := range answer.Lines {
		if l.Status == gate.NoAnswer {
			lacks = append(lacks, fmt.Errorf("%s:%d: %s; %s", l.Budget.File, l.Budget.Line, l.Complaint(), l.Lacks.Remedy))
		}
	}
	if answer.Status == gate.Fail {
		return ErrNo
	}
	return errors.Join(lacks...)
}

// ConcludeCheck is Conclude for a check of budgets. Whoever reads the log of a failed job
// may not have the report, so unless that was just printed as text it repeats the failures.
func (c *Call) ConcludeCheck(answer gate.Answer, failures []string) error {
	if c.Output.File != "" || c.Output.Format != "text" {
		for _, failure := range failures {
			c.Say(failure)
		}
	}
	return c.Conclude(answer)
}
