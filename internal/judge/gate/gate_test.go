package gate

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tare/tare/internal/judge/budget"
	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// sampled returns a benchmark named A with so many rounds, whose sides have the given
// means in a unit, give or take wobble.
func sampled(rounds int, unit string, wobble float64, means ...float64) *result.Benchmark {
	b := &result.Benchmark{Name: "A", End: result.OutOfTime}
	for range means {
		b.Outcomes = append(b.Outcomes, result.Outcome{State: result.Runs})
	}
	for i := range rounds {
		round := result.Round{Role: result.Counted}
		for side, mean := range means {
			s := &result.Sample{N: 1e6}
			s.Set(100, "ns/op")
			s.Set(mean*(1+wobble*float64((i+side)%2*2-1)), unit)
			round.Samples = append(round.Samples, s)
		}
		b.Rounds = append(b.Rounds, round)
	}
	return b
}

func timed(rounds int, wobble float64, means ...float64) *result.Benchmark {
	return sampled(rounds, "ns/op", wobble, means...)
}

func ended(base, head result.State) *result.Benchmark {
	return &result.Benchmark{Name: "A", Outcomes: []result.Outcome{{State: base}, {State: head}}}
}

func with(b *result.Benchmark, edit func(*result.Benchmark)) *result.Benchmark {
	edit(b)
	return b
}

func runOf(benchmarks ...*result.Benchmark) *result.Run {
	sides := make([]result.Side, len(benchmarks[0].Outcomes))
	rules := result.Rules{Tolerance: 0.02, Family: 1, Directions: result.LoadDirections()}
	return &result.Run{Benchmarks: benchmarks, Sides: sides, Rules: rules}
}

// beside returns a run of b and of a benchmark that plainly passes.
func beside(b *result.Benchmark) *result.Run {
	good := timed(20, 0.001, []float64{100, 100}[:len(b.Outcomes)]...)
	good.Name = "Good"
	return runOf(b, good)
}

func checked(run *result.Run, b result.Budget) *result.Run {
	b.Bench, b.Unit = ".", metric.Time
	run.Budgets = []result.Budget{b}
	return run
}

const limit = 0.1

func byLimit(run *result.Run, strict bool) Answer {
	return Judge(compare.Run(run), Options{Limit: new(limit), Strict: strict})
}

func byBudget(run *result.Run, strict bool) Answer {
	return Judge(compare.Run(checked(run, result.Budget{MaxChange: new(limit)})), Options{Strict: strict})
}

// says returns all the words of an answer.
func says(a Answer) string {
	text := fmt.Sprint(a.Findings)
	for _, l := range a.Lines {
		if l.Status == NoAnswer {
			text += l.Complaint()
		}
	}
	return text
}

func TestLimitsAndBudgetsAgree(t *testing.T) {
	for _, c := range []struct {
		name          string
		b             *result.Benchmark
		alone, beside Status // without and with a row that passes
		strict        Status // beside it
		pending       bool
	}{
		{"within", timed(20, 0.01, 100, 105), Pass, Pass, Pass, false},
		{"beyond", timed(20, 0.01, 100, 150), Fail, Fail, Fail, false},
		{"worse, estimate beyond", timed(20, 0.03, 100, 111), NoAnswer, NoAnswer, NoAnswer, true},
		{"worse, estimate within", timed(20, 0.03, 100, 109), Pass, Pass, Fail, true},
		{"unsure, estimate far within", timed(20, 0.2, 100, 101), Pass, Pass, Fail, false},
		{"unsure, estimate beyond", timed(20, 0.2, 100, 111), Pass, Pass, Fail, true},
		{"one sample", timed(1, 0, 100, 1e4), NoAnswer, NoAnswer, NoAnswer, true},
		{"one sample, faster", timed(1, 0, 100, 90), NoAnswer, NoAnswer, NoAnswer, true},
		{"too slow", timed(0, 0, 100, 100), NoAnswer, NoAnswer, NoAnswer, true},
		{"cut", with(timed(0, 0, 1, 1), func(b *result.Benchmark) { b.End = result.Cut }), NoAnswer, NoAnswer, NoAnswer, true},
		{"untouched and slow", with(timed(0, 0, 1, 1), func(b *result.Benchmark) { b.Identical = true }), Pass, Pass, Pass, false},
		{"unproven", with(timed(20, 0.01, 100, 90), func(b *result.Benchmark) { b.Unproven = true }), NoAnswer, NoAnswer, NoAnswer, false},
		{"added", ended(result.Absent, result.Runs), NoAnswer, Pass, Pass, false},
		{"mended", ended(result.Failed, result.Runs), NoAnswer, Pass, Fail, false},
		{"the base hung", ended(result.Hung, result.Runs), NoAnswer, NoAnswer, NoAnswer, false},
		{"head fails", ended(result.Runs, result.Failed), Fail, Fail, Fail, false},
		{"head hangs", ended(result.Runs, result.Hung), Fail, Fail, Fail, false},
	} {
		for name, judge := range map[string]func(*result.Run, bool) Answer{"-fail-over": byLimit, "a budget": byBudget} {
			alone := judge(runOf(c.b), false)
			got := [3]Status{alone.Status, judge(beside(c.b), false).Status, judge(beside(c.b), true).Status}
			if want := [3]Status{c.alone, c.beside, c.strict}; got != want {
				t.Errorf("%s, by %s: %v, want %v", c.name, name, got, want)
			}
			if alone.Status == NoAnswer && !strings.Contains(says(alone), "A") {
				t.Errorf("%s, by %s: the row is not named in %s", c.name, name, says(alone))
			}
		}
		if len(c.b.Rounds) == 0 {
			continue
		}
		run := checked(runOf(c.b), result.Budget{MaxChange: new(limit)})
		if Pending(c.b, run.Rules, c.b.End, new(limit), nil) != c.pending || Pending(c.b, run.Rules, c.b.End, nil, run.Budgets) != c.pending {
			t.Errorf("%s: pending is not %t", c.name, c.pending)
		}
	}
}

// A budget asks for its benchmarks by name, and -fail-over takes what there is.
func TestBenchmarksThatHeadDoesNotRun(t *testing.T) {
	for _, c := range []struct {
		base, head           result.State
		alone, beside, check Status
	}{
		{result.Runs, result.Absent, NoAnswer, Pass, Fail},
		{result.Runs, result.Skipped, NoAnswer, NoAnswer, Fail},
		{result.Skipped, result.Skipped, NoAnswer, Pass, NoAnswer},
		{result.Failed, result.Failed, NoAnswer, Pass, NoAnswer},
	} {
		b := ended(c.base, c.head)
		got := [3]Status{byLimit(runOf(b), false).Status, byLimit(beside(b), false).Status, byBudget(beside(b), false).Status}
		if want := [3]Status{c.alone, c.beside, c.check}; got != want {
			t.Errorf("%s against %s: %v, want %v", c.head, c.base, got, want)
		}
	}
}

// The base ran head's version, and so skipped itself too.
func TestSkipThatHeadAddedIsNoEvidence(t *testing.T) {
	b := with(ended(result.Skipped, result.Skipped), func(b *result.Benchmark) { b.Grafted = true })
	if got := byLimit(beside(b), false); got.Status != NoAnswer {
		t.Errorf("%+v", got)
	}
}

func TestUnits(t *testing.T) {
	vanished := sampled(20, "B/op", 0, 64, 64)
	for _, r := range vanished.Rounds {
		delete(r.Samples[1].Values, "B/op")
	}
	for _, c := range []struct {
		b    *result.Benchmark
		want Status
		says string
	}{
		{vanished, NoAnswer, "has B/op in the base and not in head"},
		{sampled(20, "allocs/op", 0, 0, 1), Fail, "worse in allocs/op"},
		{sampled(2, "allocs/op", 0, 0, 1), NoAnswer, "too few samples"},
		{sampled(20, "B/op", 0, 2, 2.5), Pass, ""},
		{sampled(20, "hits/op", 0, 10, 20), Pass, "cannot tell which way is worse"},
		{sampled(20, metric.FailureRate, 0, 1, 1), NoAnswer, "nothing to judge"},
	} {
		if a := byLimit(runOf(c.b), false); a.Status != c.want || !strings.Contains(says(a), c.says) {
			t.Errorf("%v: %d, %s", c.b.Rounds[0].Samples[0].Values, a.Status, says(a))
		}
	}
}

func TestBoundsOnValues(t *testing.T) {
	for _, c := range []struct {
		b    *result.Benchmark
		want Status
	}{
		{timed(20, 0.01, 90), Pass},
		{timed(20, 0.01, 200), Fail},
		{timed(20, 0.1, 101), Pass},
		{timed(2, 0.5, 1e6), NoAnswer},
		{timed(1, 0, 50), NoAnswer},
		{timed(0, 0, 50), NoAnswer},
		{with(timed(20, 0.01, 90), func(b *result.Benchmark) { b.Unproven = true }), NoAnswer},
	} {
		run := checked(beside(c.b), result.Budget{Max: new(100.5e-9)})
		if a := Judge(compare.Run(run), Options{}); a.Status != c.want {
			t.Errorf("%v: %d, want %d", result.Values(c.b.Rounds, 0, metric.Time), a.Status, c.want)
		}
	}
}

func TestOnlyAShardMayCompareNothing(t *testing.T) {
	for _, judge := range []func(*result.Run, bool) Answer{byLimit, byBudget} {
		for b, want := range map[*result.Benchmark]Status{ended(result.Absent, result.Runs): Pass, timed(0, 0, 1, 1): NoAnswer} {
			run := runOf(b)
			run.Shard = &result.Shard{Index: 1, Count: 2}
			if a := judge(run, false); a.Status != want {
				t.Errorf("%v: %d, %s", b.Outcomes, a.Status, says(a))
			}
		}
	}
	if a := byLimit(runOf(timed(20, 0.01, 100)), false); a.Status != NoAnswer {
		t.Error("a run of one side passes -fail-over")
	}
}

func TestServices(t *testing.T) {
	leaks := result.ServiceSide{Leaks: []result.Leak{{Kind: "goroutines"}}}
	for _, fault := range []result.ServiceSide{leaks, {Failed: 1}, {ToolFailure: "k6 exited with status 99"}} {
		for base, want := range map[*result.ServiceSide]Status{{}: Fail, &fault: Pass} {
			run := runOf(timed(20, 0.001, 100, 100))
			run.Services = []*result.Service{{Scenario: "A", Sides: []result.ServiceSide{*base, fault}}}
			got := [3]Status{Judge(compare.Run(run), Options{}).Status, byLimit(run, false).Status, byBudget(run, false).Status}
			if got != [3]Status{want, want, want} {
				t.Errorf("%+v against %+v: %v", fault, *base, got)
			}
		}
	}
	if a := byBudget(runOf(sampled(20, metric.FailureRate, 0.01, 0.001, 0.9)), false); a.Status != Fail {
		t.Error("a budget on time passes a service that fails far more requests")
	}
}

func TestAcceptanceCoversOnlyChanges(t *testing.T) {
	change, most := result.Budget{MaxChange: new(limit)}, result.Budget{Max: new(120e-9)}
	for _, c := range []struct {
		trailer string
		b       *result.Benchmark
		budget  result.Budget
		want    Status
	}{
		{"A: it validates", timed(20, 0.01, 100, 150), change, Pass},
		{"(?:A|B): it validates", timed(0, 0, 100, 150), change, Pass},
		{"Good: it validates", timed(20, 0.01, 100, 150), change, Fail},
		{"A", timed(20, 0.01, 100, 150), change, Fail},
		{": it validates", timed(20, 0.01, 100, 150), change, Fail},
		{"A(: it validates", timed(20, 0.01, 100, 150), change, Fail},
		{"A: it validates", timed(20, 0.01, 150), most, Fail},
		{"A: it validates", ended(result.Runs, result.Failed), change, Fail},
		{"A: it validates", ended(result.Runs, result.Absent), change, Fail},
		{"A/x: it validates", with(timed(0, 0, 1, 1), func(b *result.Benchmark) { b.Unlisted = true }), change, NoAnswer},
		{"^A$: it validates", timed(20, 0.01, 100, 150), result.Budget{Scenario: "A", MaxChange: new(limit)}, Pass},
	} {
		run := checked(beside(c.b), c.budget)
		run.Acceptances = []result.Acceptance{budget.ParseAcceptance(c.trailer, "abc")}
		if a := Judge(compare.Run(run), Options{Strict: true}); a.Status != c.want {
			t.Errorf("%q on %v: %d, want %d", c.trailer, c.b.Outcomes, a.Status, c.want)
		}
	}
}
