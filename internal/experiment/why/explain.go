package why

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/result/metric"
)

// mostCauses is the longest list that a reader will go through.
const mostCauses = 6

// explain draws every conclusion about one subject.
func (e *evidence) explain(s *Subject) {
	for _, unit := range []string{metric.Time, metric.CPUTime, metric.Bytes, metric.Allocs, metric.Collections} {
		if d, known := e.total(unit); known && max(d.Base, d.Head) > 0 {
			t := Total{Unit: unit, Base: d.Base, Head: d.Head}
			if e.compared() {
				t.Margin, t.Changed = d.Change.Margin(0.05), moved(d, 0.005, d.Base)
			}
			s.Totals = append(s.Totals, t)
		}
	}
	switch {
	case e.snapshots != nil:
		s.Causes, s.Remarks = e.snapshotCauses()
		apportion(s.Causes)
	case e.compared():
		l := e.ledger()
		s.Causes = l.causes()
		apportion(s.Causes)
		s.Remarks = append(s.Remarks, l.remarks(s.Causes)...)
		s.importance = e.importance()
	default:
		s.Causes, s.importance = e.costs(), 1
	}
	if _, counted := e.total(metric.Allocs); !counted {
		for i := range s.Causes {
			s.Causes[i].dropBlocks()
		}
	}
	s.Views, s.Sources = e.views(), e.sources(s.Causes)
}

// dropBlocks removes a count of allocations that may be one of the blocks into
// which the runtime packs tiny objects.
func (c *Cause) dropBlocks() {
	const block = 16
	in := func(m profdiff.Metric) int {
		return slices.IndexFunc(c.Costs, func(cost Cost) bool { return cost.Metric == m })
	}
	bytes, objects := in(profdiff.Bytes), in(profdiff.Objects)
	if bytes >= 0 && objects > bytes && c.Costs[bytes].Base+c.Costs[bytes].Head < 1.1*block*(c.Costs[objects].Base+c.Costs[objects].Head) {
		c.Costs = slices.Delete(c.Costs, objects, objects+1)
	}
}

func byWeight(a, b Cause) int { return cmp.Compare(b.weight, a.weight) }

// causes ranks the reasons for the difference between two sides.
func (l *ledger) causes() []Cause {
	a := l.attribution()
	memory := slices.Concat(a.allocCauses(), a.inUseCauses())
	inlining, blocking := l.inlineCauses(), a.blockingCauses()
	cpu := l.cpuCauses()
	// Time on the CPU is a small matter in a change that is mostly waiting.
	if len(blocking) > 0 {
		waiting := l.waitingShare(blocking[0].Direction.slow())
		for i := range cpu {
			cpu[i].weight *= max(1-waiting, 0.2)
		}
	}
	// Time spent parking and waking goroutines is blocking too, and is less noisy than the waits.
	for i, c := range cpu {
		if (c.Pattern == "lock" || c.Pattern == "channel") && !slices.ContainsFunc(blocking, func(b Cause) bool { return b.Function == c.Function }) {
			cpu[i].Kind = Blocking
		}
	}
	for i, c := range inlining {
		cpu = slices.DeleteFunc(cpu, func(other Cause) bool {
			if other.Function == c.Function && len(c.covers) > 0 {
				inlining[i].weight = max(inlining[i].weight, 1.02*other.weight)
				return !l.grewWhereEdited(other)
			}
			return slices.Contains(c.covers, other.Function) && !l.edited[other.Function]
		})
		// What a function returns can stay on its caller's stack only while it is inlined.
		for _, other := range memory {
			if other.Function == c.Function && other.Kind == Alloc && other.Direction == c.Direction && !l.grewWhereEdited(other) {
				inlining[i].weight = max(inlining[i].weight, 1.02*other.weight)
			}
		}
	}
	bounds := l.boundsCauses()
	for i, c := range bounds {
		// A check on the fast side's cold lines is not why the other is slow.
		if j := slices.IndexFunc(cpu, func(other Cause) bool { return other.Function == c.Function }); j >= 0 && cpu[j].Direction != c.Direction {
			bounds[i].weight = 0
		}
	}
	all := slices.Concat(inlining, bounds, memory, blocking, cpu, l.gcCauses(memory), l.goroutineCauses())
	return l.withBenchmark(l.shortlist(all))
}

// shortlist ranks causes, and keeps those that are worth reading.
func (l *ledger) shortlist(causes []Cause) []Cause {
	// What went against the change as a whole cannot be the reason for it.
	if overall, known := l.overall(); known {
		for i, c := range causes {
			if c.Direction != overall {
				causes[i].weight *= 0.1
			}
		}
	}
	slices.SortStableFunc(causes, byWeight)
	var kept []Cause
	for _, c := range causes {
		repeats := slices.ContainsFunc(kept, func(old Cause) bool {
			return (old.Kind == c.Kind || len(old.Costs) == 0 && old.Message == c.Message) &&
				old.Function == c.Function && old.Line == c.Line && len(c.Costs) == 0
		})
		if c.Kind == CPU && slices.ContainsFunc(kept, c.followsFrom) {
			c.Message, c.Remedy = timeWords(c.Direction.slow())+" too", ""
		}
		if !repeats && len(kept) < mostCauses && c.weight > causes[0].weight/25 {
			kept = append(kept, c)
		}
	}
	return kept
}

// followsFrom reports whether an earlier cause has said all that there is to say about c's line.
func (c Cause) followsFrom(earlier Cause) bool {
	return earlier.File == c.File && earlier.Line == c.Line && earlier.Direction == c.Direction &&
		(earlier.Kind == Escape || c.Pattern != "" && c.Pattern == earlier.Pattern)
}

// grewWhereEdited reports whether a cause lies on a line that was edited.
func (l *ledger) grewWhereEdited(c Cause) bool {
	return slices.Contains(l.edits.decls[c.Function].editedLines(head), c.Line)
}

// overall returns which way the time of an operation went, if that is clear.
func (l *ledger) overall() (Direction, bool) {
	d, timed := l.total(metric.Time)
	if !timed || !d.Beyond(10*alpha) {
		d = l.profiles[profdiff.CPU].Sum(nil).Diff(nil)
	}
	return direction(slower(d)), d.Beyond(10 * alpha)
}

// withBenchmark adds the cause that head edited the benchmark. It comes first
// if each side ran its own version, and last if it is not in the figures.
func (l *ledger) withBenchmark(causes []Cause) []Cause {
	if !l.editedBenchmark {
		return causes
	}
	at := *l.entry
	// What differs may be a helper or a table that the benchmark uses.
	if _, own := l.edits.decls[at.function]; !own {
		for _, name := range slices.Sorted(maps.Keys(l.edits.decls)) {
			if decl := l.edits.decls[name][head]; decl != nil && strings.HasSuffix(decl.File.Path, "_test.go") &&
				(l.edited[name] || slices.Contains(at.decl.Mentions(), decl.Name)) {
				at = l.placeOfEdit(head, name)
				break
			}
		}
	} else {
		at = l.placeOfEdit(head, at.function)
	}
	c := l.newCause(BenchmarkChanged, profdiff.CPU, head, at)
	c.Function = l.entry.function
	c.Direction, _ = l.overall()
	if l.sharedBenchmark {
		c.Direction, c.Excerpts, c.weight = "", nil, 0.001
		c.Message = "was added or edited too; both sides ran head's version, so that is not in these figures"
		c.Remedy = "-graft=false runs each side's own"
		return append(causes, c)
	}
	c.Message = "was itself edited, so the two sides do not measure the same work"
	c.Remedy = "compare the code under one version of the benchmark, or give the new one a name of its own"
	c.weight = 2
	return slices.Insert(causes[:min(len(causes), mostCauses-1)], 0, c)
}

// remarks says what a reader should know besides the causes.
func (l *ledger) remarks(causes []Cause) []string {
	measured := slices.ContainsFunc(causes, func(c Cause) bool { return c.Kind != BenchmarkChanged || !l.sharedBenchmark })
	none := "No cause: "
	if len(causes) > 0 {
		none = "No cause in the code: "
	}
	switch same := l.machine != nil && l.size > 0 && !l.unlike && l.suspected() < 0.01; {
	case same && measured:
		return []string{"The hot functions have the same machine code on both sides."}
	case same:
		return []string{none + "the hot functions have the same machine code on both sides. Any difference in time is noise, or comes from their data or their place in the binary."}
	case measured:
		return nil
	case !l.settled():
		return []string{none + "no change in a function's cost could be told from noise. Allow more -time to find a small one."}
	}
	return []string{none + "no function's cost differs by more than noise."}
}

// importance returns how much a subject changed, for ordering several.
func (e *evidence) importance() float64 {
	most := 0.01
	for unit, weight := range map[string]float64{metric.Time: 1, metric.CPUTime: 1, metric.Bytes: 0.2, metric.Allocs: 0.2} {
		if d, known := e.total(unit); known && d.Beyond(10*alpha) {
			most = max(most, weight*math.Abs(d.Change.Value)/max(d.Base, d.Head))
		}
	}
	return most
}
