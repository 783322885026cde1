package cause

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// AddCounts gives one of a side's rounds of CPU profiles the counts of a run like it
// that was not profiled, since a profiler reads, faults and executes too.
func (e *Evidence) AddCounts(side, round int, counted *result.Sample) {
	e.CPUSamples[side][round].Counts = counted.Counts
}

// A count compares one counter.
type count struct {
	profdiff.Diff
	floor float64 // as in result.Count
}

// countOf compares a counter over the rounds in which every side has it.
func (e *Evidence) countOf(unit string) (c count, known bool) {
	var rounds []result.Round
	for i, head := range e.CPUSamples[Head] {
		base := head
		if e.Compared() {
			base = e.CPUSamples[Base][i]
		}
		rounds = append(rounds, result.Round{Samples: []*result.Sample{base, head}})
	}
	base, head := result.Pairs(rounds, Head, unit)
	if !result.IsCounter(rounds, unit) || len(head) == 0 {
		return c, false
	}
	c.Head, c.floor = stats.Mean(head), result.Floor(rounds, unit, Base, Head)
	if e.Compared() {
		c.Base, c.Change = stats.Mean(base), stats.Difference(base, head)
	}
	return c, true
}

// moved reports whether a counter changed by more than noise, and by a part of its size.
func (c count) moved(part float64) bool {
	return exceeds(c.Diff, max(part*max(c.Base, c.Head), c.floor))
}

// addCounters adds to a subject what its counters say.
func (e *Evidence) addCounters(s *Subject) {
	const marginAlpha = 0.05 // of the margin that is shown, which decides nothing
	counts := make(map[string]count)
	for _, unit := range metric.Counters() {
		c, known := e.countOf(unit)
		if !known {
			continue
		}
		counts[unit] = c
		t := Total{Unit: unit, Base: c.Base, Head: c.Head, Changed: e.Compared() && c.moved(leastCounted)}
		if max(c.Base, c.Head) < c.floor {
			t.Base, t.Head = 0, 0
		} else if t.Changed {
			t.Base, t.Head = c.orZero(c.Base), c.orZero(c.Head)
		}
		margin := c.Change.Margin(marginAlpha)
		if e.Compared() && !math.IsInf(margin, 0) && !math.IsNaN(margin) {
			t.Margin = &margin
		}
		s.Totals = append(s.Totals, t)
	}
	if !e.Compared() || len(counts) == 0 {
		return
	}
	a := e.attribute()
	for _, sign := range slices.Concat(kernelSigns(counts), processorSigns(counts)) {
		a.addSign(s, sign)
	}
}

func (c count) orZero(value float64) float64 {
	if value < c.floor {
		return 0
	}
	return value
}

// A sign is a change in a counter, which says of what kind a change in time is.
type sign struct {
	result.Diagnostic
	kind    Kind
	slow    int
	through *regexp.Regexp // if not nil, matches the functions in which such time is spent
}

// These match the wrappers of the system calls that the kernel counts as reads and as writes.
var (
	readCalls  = regexp.MustCompile(`(?i)(^syscall|^internal/poll|/unix)\.p?read(v2?)?$`)
	writeCalls = regexp.MustCompile(`(?i)(^syscall|^internal/poll|/unix)\.p?write(v2?)?$`)
)

// kernelSigns returns the changes in system calls, faults and switches that could account for one in time.
func kernelSigns(counts map[string]count) (signs []sign) {
	add := func(unit, code string, kind Kind, through *regexp.Regexp, words, remedy string) {
		c, known := counts[unit]
		if !known || !c.moved(leastShare) {
			return
		}
		slow := slower(c.Diff)
		message := strings.Replace(words, "more", either(slow, "more", "fewer"), 1)
		signs = append(signs, sign{result.Diagnostic{Code: code, Message: message, Remedy: ifWorse(slow, remedy)}, kind, slow, through})
	}
	add(metric.Reads, "reads", CPU, readCalls, "makes more system calls to read", "read more at a time, as bufio.Reader does")
	add(metric.Writes, "writes", CPU, writeCalls, "makes more system calls to write", "write more at a time, as bufio.Writer does")
	add(metric.Faults, "faults", CPU, nil, "takes more page faults", "reuse memory that is already mapped, or touch less of it")
	add(metric.Switches, "switches", Blocking, nil, "causes more context switches", "hand work over in batches, or do it on the same goroutine")
	return signs
}

const (
	// sameInstructions, of their number, is the most by which the sides differ and still do the same work.
	sameInstructions = 0.02

	// These are about the most cycles that one miss costs. With leastExplained, of the change in
	// cycles, they keep misses that multiplied and are still too few from being given as the reason.
	cacheMissCycles, branchMissCycles = 300, 25
	leastExplained                    = 0.25
)

// processorSigns says why one side takes more cycles: it executes more, or it stalls more.
func processorSigns(counts map[string]count) (signs []sign) {
	cycles, timed := counts[metric.Cycles]
	if !timed || !cycles.moved(leastShare) {
		return nil
	}
	slow := slower(cycles.Diff)
	more, fewer := either(slow, "more", "fewer"), either(slow, "fewer", "more")
	add := func(code, message, remedy string) {
		signs = append(signs, sign{result.Diagnostic{Code: code, Message: message, Remedy: ifWorse(slow, remedy)}, CPU, slow, nil})
	}

	opening := "has "
	instructions, known := counts[metric.Instructions]
	switch {
	case !known:
	case math.Abs(instructions.Change.Value) < sameInstructions*instructions.Base:
		opening = "runs the same number of instructions, with "
	case !instructions.moved(sameInstructions):
	case slower(instructions.Diff) == slow:
		add("instructions", "runs "+more+" instructions", cpuRemedy)
	default:
		opening = "runs " + fewer + " instructions, but with "
	}
	explains := func(unit string, cost float64) bool {
		c, known := counts[unit]
		return known && c.moved(leastShare) && slower(c.Diff) == slow &&
			cost*math.Abs(c.Change.Value) >= leastExplained*math.Abs(cycles.Change.Value)
	}
	if explains(metric.CacheMisses, cacheMissCycles) {
		add("cache-misses", opening+more+" cache misses", "make the data smaller, or visit it in the order in which it lies in memory")
	}
	if explains(metric.BranchMisses, branchMissCycles) {
		add("branch-misses", opening+more+" branch misses", "sort or group the data so that the branch is predictable, or compute without it")
	}
	return signs
}

// addSign adds a cause in the function whose time changed as the counter did, after any that is already
// there. A counter is of the whole process, so without such a function it stays a total.
func (a *attribution) addSign(s *Subject, sign sign) {
	const signWeight = 0.9 // keeps the kind of a change from ranking above its place
	c, found := a.placeOfSign(s.Causes, sign)
	if !found {
		return
	}
	c.Kind, c.Diagnostic, c.Weight = sign.kind, sign.Diagnostic, signWeight*c.Weight
	at := slices.IndexFunc(s.Causes, func(other Cause) bool { return other.Weight < c.Weight })
	if same := indexIn(s.Causes, c.Function); same >= 0 {
		// That one has given the figures.
		at, c.Costs, c.Weight = same+1, nil, signWeight*s.Causes[same].Weight
		for at < len(s.Causes) && s.Causes[at].Function == c.Function {
			at++
		}
	} else if at < 0 {
		at = len(s.Causes)
	}
	c.Share = 0
	s.Causes = slices.Insert(s.Causes, at, c)
	s.Remarks = slices.DeleteFunc(s.Remarks, func(remark string) bool { return strings.HasPrefix(remark, "No cause") })
}

// switchesOutgrowTime reports whether switches changed by more than follows from the change in time alone.
// A program's include those of the runtime's monitor, which wakes by the clock.
func (a *attribution) switchesOutgrowTime() bool {
	const leastExcess = 2 // times the factor in time; keeps the noise of both from passing for that
	switches, _ := a.countOf(metric.Switches)
	return switches.Factor() >= leastExcess*a.Profiles[profdiff.CPU].Sum(nil).Diff(nil).Factor()
}

// placeOfSign returns a cause at the line that a sign most likely concerns.
func (a *attribution) placeOfSign(causes []Cause, sign sign) (Cause, bool) {
	// A wait leaves little in a CPU profile, and faults follow from fresh memory.
	related := func(c Cause) bool {
		return c.Direction == direction(sign.slow) && (sign.kind == Blocking && c.Kind == Blocking || sign.Code == "faults" && c.Kind == Alloc)
	}
	if i := slices.IndexFunc(causes, related); i >= 0 {
		return causes[i], true
	}
	within := func(_ int, s profdiff.Stack) bool {
		return sign.through == nil || slices.ContainsFunc(s.Frames, func(f profdiff.Frame) bool { return sign.through.MatchString(f.Function) })
	}
	times := profdiff.Group(a.Profiles[profdiff.CPU], func(side int, s profdiff.Stack) (string, bool) {
		name := a.timeOwner(side, s)
		if name == unshared {
			p, _ := a.Code[side].innermost(s)
			name = p.function
		}
		return name, name != collector && name != elsewhere && within(side, s)
	})
	grown := make(map[string]float64)
	for function, series := range times {
		d := series.Diff(nil)
		if slower(d) == sign.slow && d.Beyond(lenientAlpha) && math.Abs(d.Change.Value) >= leastShare*a.cpuTime {
			grown[function] = math.Abs(d.Change.Value)
		}
	}
	if len(grown) == 0 || sign.kind == Blocking && !a.switchesOutgrowTime() {
		return Cause{}, false
	}
	function := largest(grown)
	return a.cpuCause(sign.slow, function, "", "", times[function].Diff(nil), within), true
}
