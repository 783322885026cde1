package gate

import (
	"cmp"
	"slices"

	"github.com/tare/tare/internal/judge/budget"
	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// failures finds what failed in a head and not in the base. In a check, the lines
// of the budgets answer for their benchmarks.
func (j *judge) failures(r *compare.Report, check bool) {
	run, before := r.Run, len(j.Findings)
	for _, s := range run.Services {
		j.service(run, s)
	}
	for _, row := range r.Rows {
		switch b := row.Benchmark; {
		case row.BrokenByHead() && !check:
			j.find(Fail, "", "%s failed in %s: %s", name(b), run.Sides[row.Side].Label, b.Outcomes[row.Side].Reason)
		case check && row.Unit == metric.FailureRate && row.Verdict == compare.Worse && (row.Base > 0 || b.IsPart()) && !failuresBudgeted(run, b):
			// Latencies are of the successes, so a service that fails more can keep any budget.
			j.find(Fail, "", "head fails more requests than the base in %s", name(b))
		case row.Unit == metric.FailureRate && row.Verdict == compare.Worse && row.Base == 0 && b.IsPart() && !check:
			// The base may fail other requests, so that the scenario as a whole shows no new fault.
			j.find(Fail, "", "%s fails requests in %s", run.Role(row.Side), name(b))
		}
	}
	if len(j.Findings) == before && (run.Broken || !check && r.Broken()) {
		j.find(Fail, "", "head fails its tests, its TestMain, its program or its service; the report says how")
	}
}

// failuresBudgeted reports whether a budget says how many requests of b, of its scenario or of one of its parts may fail.
func failuresBudgeted(run *result.Run, b *result.Benchmark) bool {
	return slices.ContainsFunc(run.Budgets, func(limit result.Budget) bool {
		names := budget.Names(limit)
		return limit.Unit == metric.FailureRate && slices.ContainsFunc(run.Benchmarks, func(other *result.Benchmark) bool {
			return (other == b || other.Name == b.PartOf || other.PartOf == b.Name) && names(other)
		})
	})
}

// service finds the faults of a scenario's heads that its base lacks.
func (j *judge) service(run *result.Run, s *result.Service) {
	// A budget on leaks has a line that answers for them.
	limited := slices.ContainsFunc(run.Benchmarks, func(b *result.Benchmark) bool { return s.Describes(b) && budget.LimitsLeaks(run.Budgets, b) })
	var base result.ServiceSide
	for side, found := range s.Sides {
		if side == 0 && len(s.Sides) > 1 {
			base = found
			continue
		}
		role := run.Role(side)
		switch {
		case found.Failed > 0 && base.Failed == 0, found.SoakFailed > 0 && base.Failed+base.SoakFailed == 0:
			j.find(Fail, "", "%s fails requests in %s", role, s.Scenario)
		case found.ToolFailure != "" && base.ToolFailure == "":
			j.find(Fail, "", "%s fails its load in %s: %s", role, s.Scenario, found.ToolFailure)
		}
		for _, leak := range s.NewLeaks(side) {
			if !limited {
				j.find(Fail, "", "%s leaks %s in %s", role, leak.Kind, s.Scenario)
			}
		}
	}
}

// A Failure is something that went wrong in the making of a file of results.
type Failure struct {
	File string // its name, for messages
	Side int    // or Unplaced

	Package string // empty if unknown
	Name    string // of the benchmark; empty if the whole process failed
	Reason  string

	// Fatal says that the process ended early. Cut says only that the file does,
	// which matters if results are missing.
	Fatal, Cut bool

	// Lost says that some of the file's results could not be read, so that the rest may mislead.
	Lost bool
}

// Unplaced is the side of a failure in a file whose results went to several sides, or to none.
const Unplaced = -1

// like reports whether two sides failed in the same way. Go does not always print a
// benchmark's name before it crashes.
func (f Failure) like(g Failure) bool {
	agree := func(a, b string) bool { return a == b || a == "" || b == "" }
	return agree(f.Package, g.Package) && agree(f.Name, g.Name) &&
		compare.SameFailure(result.Outcome{Reason: f.Reason}, result.Outcome{Reason: g.Reason})
}

// readFailures judges the failures that files tell of.
func (j *judge) readFailures(r *compare.Report) {
	const again = "make the file again"
	inBase, told := j.inBase(), toldFailures(r)
	for _, f := range j.Failures {
		what := cmp.Or(f.Name, f.Package, "go test")
		switch {
		case f.Lost:
			j.find(NoAnswer, "mend the file, or make it again", "%s has results that cannot be used; %s", f.File, f.Reason)
		case f.Cut || f.Side == 0 && f.Fatal:
			lost := missing(r, f.Side)
			if lost != nil {
				j.find(NoAnswer, again, "%s ends early (%s), and lacks %s", f.File, f.Reason, some(lost))
			}
		case f.Side == Unplaced:
			j.find(NoAnswer, again, "%s failed in %s, and tare cannot tell on which side: %s", what, f.File, f.Reason)
		case f.Side != 0 && !inBase(f) && !told[sideReason{f.Side, f.Reason}]:
			j.find(Fail, "", "%s failed in %s: %s", what, f.File, f.Reason)
		}
	}
}

// missing names the benchmarks that a side has no results for, and the other side of a row has.
func missing(r *compare.Report, side int) (names []string) {
	for _, row := range r.Rows {
		base, head := row.Benchmark.Outcomes[0].State, row.Benchmark.Outcomes[row.Side].State
		lacking := row.Side
		if head == result.Runs {
			lacking = 0
		}
		if (base == result.Runs) != (head == result.Runs) && (side == lacking || side == Unplaced) {
			names = append(names, name(row.Benchmark))
		}
	}
	return names
}

// inBase returns a function that reports whether the base failed in a like way.
func (j *judge) inBase() func(Failure) bool {
	var all []Failure
	byName := make(map[string][]Failure)
	for _, f := range j.Failures {
		if f.Side == 0 {
			all, byName[f.Name] = append(all, f), append(byName[f.Name], f)
		}
	}
	return func(f Failure) bool {
		if f.Name == "" {
			return slices.ContainsFunc(all, f.like)
		}
		return slices.ContainsFunc(byName[f.Name], f.like) || slices.ContainsFunc(byName[""], f.like)
	}
}

type sideReason struct {
	side   int
	reason string
}

// toldFailures returns those that a row tells of already.
func toldFailures(r *compare.Report) map[sideReason]bool {
	told := make(map[sideReason]bool)
	for _, row := range r.Rows {
		if row.Benchmark != nil && row.BrokenByHead() {
			told[sideReason{row.Side, row.Benchmark.Outcomes[row.Side].Reason}] = true
		}
	}
	return told
}
