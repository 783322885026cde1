package cause

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/text/phrase"
)

// mostCauses keeps the list to what a reader will go through.
const mostCauses = 6

// Explain adds to a subject every conclusion that the evidence allows.
func (e *Evidence) Explain(s *Subject) {
	const marginAlpha = 0.05 // of the margin that is shown, which decides nothing
	e = e.Focused()
	for _, unit := range []string{metric.Time, metric.CPUTime, metric.Bytes, metric.Allocs, metric.Collections} {
		if d, known := e.Total(unit); known && max(d.Base, d.Head) > 0 {
			t := Total{Unit: unit, Base: d.Base, Head: d.Head}
			if e.Compared() {
				t.Changed = exceeds(d, leastCounted*d.Base)
			}
			margin := d.Change.Margin(marginAlpha)
			if e.Compared() && !math.IsInf(margin, 0) {
				t.Margin = &margin
			}
			s.Totals = append(s.Totals, t)
		}
	}
	switch {
	case e.Snapshots != nil:
		s.Causes, s.Remarks = e.snapshotCauses()
		apportion(s.Causes)
	case e.Compared():
		a := e.attribute()
		s.Causes = a.causes()
		apportion(s.Causes)
		s.Remarks, s.Importance = a.remarks(s.Causes), e.importance()
	default:
		s.Causes, s.Importance = e.singleCauses(), 1
	}
	s.Remarks = append(s.Remarks, e.fewRemarks(s.Causes)...)
	s.Focus = e.describeFocus()
	if s.Focus != nil && !s.Focus.Matched {
		s.Remarks = nil // they would speak of functions that were not looked at
	}
	if _, counted := e.Total(metric.Allocs); !counted {
		for i := range s.Causes {
			s.Causes[i].dropTinyCount()
		}
	}
	e.addCounters(s)
	s.Views, s.Sources = e.views(), e.sources(s.Causes)
}

// dropTinyCount removes a count of allocations that may be one of the blocks into
// which the runtime packs tiny objects.
func (c *Cause) dropTinyCount() {
	const largestTiny = 1.1 * 16 // bytes; a block has 16, and the rest allows for the sampling of the heap
	in := func(m profdiff.Metric) int {
		return slices.IndexFunc(c.Costs, func(cost Cost) bool { return cost.Metric == m })
	}
	sum := func(i int) float64 { return c.Costs[i].Base + c.Costs[i].Head }
	bytes, objects := in(profdiff.Bytes), in(profdiff.Objects)
	if bytes >= 0 && objects > bytes && sum(bytes) < largestTiny*sum(objects) {
		c.Costs = slices.Delete(c.Costs, objects, objects+1)
	}
}

func byWeight(a, b Cause) int { return cmp.Compare(b.Weight, a.Weight) }

// indexIn returns the index of the first cause in a function, or -1.
func indexIn(causes []Cause, function string) int {
	return slices.IndexFunc(causes, func(c Cause) bool { return c.Function == function })
}

// causes ranks the reasons for the difference between two sides.
func (a *attribution) causes() []Cause {
	const leastCPUWeight = 0.2 // keeps time on the CPU from vanishing beside a change that is mostly waiting
	memory := slices.Concat(a.allocCauses(), a.inUseCauses())
	inlining, blocking, cpu := a.inlineCauses(), a.blockingCauses(), a.cpuCauses()
	for i, c := range cpu {
		if len(blocking) > 0 {
			cpu[i].Weight *= max(1-a.waitingShare(blocking[0].Direction.slow()), leastCPUWeight)
		}
		// Time spent parking and waking goroutines is blocking too, and is less noisy than the waits.
		if (c.Code == "lock" || c.Code == "channel") && indexIn(blocking, c.Function) < 0 {
			cpu[i].Kind = Blocking
		}
	}
	for i, c := range inlining {
		cpu = slices.DeleteFunc(cpu, func(other Cause) bool {
			if other.Function == c.Function && len(c.covers) > 0 {
				inlining[i].Weight = max(inlining[i].Weight, decisionWeight*other.Weight)
				return !a.onEditedLine(other)
			}
			return slices.Contains(c.covers, other.Function) && !a.edited[other.Function]
		})
		// What a function returns can stay on its caller's stack only while it is inlined.
		for _, other := range memory {
			if other.Function == c.Function && other.Kind == Alloc && other.Direction == c.Direction && !a.onEditedLine(other) {
				inlining[i].Weight = max(inlining[i].Weight, decisionWeight*other.Weight)
			}
		}
	}
	bounds := a.boundsCauses()
	for i, c := range bounds {
		// A bounds check explains nothing in a function whose time went the other way.
		if j := indexIn(cpu, c.Function); j >= 0 && cpu[j].Direction != c.Direction {
			bounds[i].Weight = 0
		}
	}
	all := slices.Concat(inlining, bounds, memory, blocking, cpu, a.gcCauses(memory), a.goroutineCauses())
	return a.withBenchmark(a.shortlist(a.dropFew(all)))
}

// shortlist ranks causes, and keeps those that are worth reading.
func (a *attribution) shortlist(causes []Cause) []Cause {
	const (
		contraryWeight = 0.1  // keeps what went against the change as a whole from being given as its reason
		leastWeight    = 0.04 // of the first cause's; keeps trifles out of the list
	)
	overall, known := a.overall()
	for i, c := range causes {
		if known && c.Direction != overall {
			causes[i].Weight *= contraryWeight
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
		if !repeats && (c.Weight > leastWeight*causes[0].Weight || a.namesEdit(kept, c)) {
			kept = append(kept, c)
		}
	}
	// A further view of a function gives way to the only word on an edit.
	for i := len(kept) - 1; i > 0 && len(kept) > mostCauses; i-- {
		if !a.namesEdit(kept[:i], kept[i]) && (i >= mostCauses || indexIn(kept[:i], kept[i].Function) >= 0) {
			kept = slices.Delete(kept, i, i+1)
		}
	}
	return kept[:min(len(kept), mostCauses)]
}

// namesEdit reports whether c is a measured change in the time of an edited function that no earlier cause names.
func (a *attribution) namesEdit(earlier []Cause, c Cause) bool {
	timed := len(c.Costs) > 0 && c.Costs[0].Metric == profdiff.CPU && c.Kind != GC
	return timed && a.edited[c.Function] && indexIn(earlier, c.Function) < 0
}

// followsFrom reports whether an earlier cause has said all that there is to say about c's line.
func (c Cause) followsFrom(earlier Cause) bool {
	return earlier.File == c.File && earlier.Line == c.Line && earlier.Direction == c.Direction &&
		(earlier.Kind == Escape || c.Code != "" && c.Code == earlier.Code)
}

func (b *Build) onEditedLine(c Cause) bool {
	return slices.Contains(b.edits.decls[c.Function].editedLines(Head), c.Line)
}

// overall returns which way the time of an operation went, and whether that is clear.
func (e *Evidence) overall() (Direction, bool) {
	d, timed := e.Total(metric.Time)
	if !timed || e.Focus != nil || !d.Beyond(lenientAlpha) {
		d = e.Profiles[profdiff.CPU].Sum(nil).Diff(nil)
	}
	return direction(slower(d)), d.Beyond(lenientAlpha)
}

// withBenchmark adds the cause that head edited the benchmark. It comes first
// if each side ran its own version, and last if it is not in the figures.
func (a *attribution) withBenchmark(causes []Cause) []Cause {
	const (
		ownVersionWeight = 2     // keeps any measured cause, of any subject, from ranking above it
		graftedWeight    = 0.001 // keeps it from ranking above any
	)
	if !a.benchmarkEdited {
		return causes
	}
	c := a.newCause(BenchmarkChanged, profdiff.CPU, Head, a.benchmarkEdit())
	c.Function = a.benchmark.function
	if a.grafted {
		c.Direction, c.Excerpts, c.Weight = "", nil, graftedWeight
		c.Message = "was added or edited too; both sides ran head's version, so that is not in these figures"
		c.Remedy = "-graft=false runs each side's own"
		return append(causes, c)
	}
	c.Direction, _ = a.overall()
	c.Message = "was itself edited, so the two sides do not measure the same work"
	c.Remedy = "compare the code under one version of the benchmark, or give the new one a name of its own"
	c.Weight = ownVersionWeight
	return slices.Insert(causes[:min(len(causes), mostCauses-1)], 0, c)
}

// benchmarkEdit returns where head edited the benchmark, or a helper or a table that it uses.
func (a *attribution) benchmarkEdit() place {
	if a.edits.has(a.benchmark.function) {
		return a.placeOfEdit(a.benchmark.function)
	}
	for _, name := range slices.Sorted(maps.Keys(a.edits.decls)) {
		decl := a.edits.decls[name][Head]
		inTests := decl != nil && strings.HasSuffix(decl.File.Path, "_test.go")
		if inTests && (a.edited[name] || slices.Contains(a.benchmark.decl.Mentions(), decl.Name)) {
			return a.placeOfEdit(name)
		}
	}
	return *a.benchmark
}

// ProveAdvice ends the remark that noise may hide what some edit did.
const ProveAdvice = "Allow more -time, or measure each edit with -prove."

// remarks says what a reader should know besides the causes.
func (a *attribution) remarks(causes []Cause) []string {
	const leastHot = 0.01 // of the time; keeps a stray sample in changed code from making that code hot
	measured := slices.ContainsFunc(causes, func(c Cause) bool { return c.Kind != BenchmarkChanged || !a.grafted })
	sameCode := a.Machine != nil && a.cpuTime > 0 && !a.ConditionsDiffer && a.changedCodeShare() < leastHot
	none := "No cause: "
	if len(causes) > 0 {
		none = "No cause in the code: "
	}
	doubtful := a.doubtfulEdits()
	switch {
	case sameCode && measured:
		return []string{"The hot functions have the same machine code on both sides."}
	case sameCode:
		return []string{none + "the hot functions have the same machine code on both sides. " +
			"Any difference in time is noise, or comes from their data or their place in the binary."}
	case measured && doubtful > 0:
		return []string{"Noise may hide a change in the time of " + phrase.Count(doubtful, "edited function") +
			". " + ProveAdvice}
	case measured:
		return nil
	case !a.settled():
		return []string{none + "no change in a function's cost could be told from noise. Allow more -time to find a small one."}
	}
	return []string{none + "no function's cost differs by more than noise."}
}

// importance returns how much a subject changed, for ordering several.
func (e *Evidence) importance() float64 {
	const (
		unchanged    = 0.01 // keeps the causes of subjects whose totals did not move in the order of their weights
		memoryWeight = 0.2  // keeps a change in allocation from ranking above a like one in time
	)
	greatest := unchanged
	weights := map[string]float64{metric.Time: 1, metric.CPUTime: 1, metric.Bytes: memoryWeight, metric.Allocs: memoryWeight}
	for unit, weight := range weights {
		if d, known := e.Total(unit); known && d.Beyond(lenientAlpha) {
			greatest = max(greatest, weight*math.Abs(d.Change.Value)/max(d.Base, d.Head))
		}
	}
	return greatest
}

// apportion makes the shares of ranked causes parts of one whole: the change in the
// metric, and in the direction, of the first that has one. The others are further views
// of that change, such as the time that it costs, and keep their figures but no share.
// Nor has a cause a share if one before it has counted the same function.
func apportion(causes []Cause) {
	var counted []*Cause
	var sum float64
	for i := range causes {
		c := &causes[i]
		if c.Share == 0 || len(c.Costs) == 0 || slices.ContainsFunc(counted, c.excludedBy) {
			c.Share = 0
			continue
		}
		counted = append(counted, c)
		sum += c.Share
	}
	// Each share was estimated alone, so together they may exceed the whole.
	for _, c := range counted {
		c.Share /= max(sum, 1)
	}
}

// excludedBy reports whether c's share cannot be added to that of an earlier cause.
func (c *Cause) excludedBy(earlier *Cause) bool {
	if c.Costs[0].Metric != earlier.Costs[0].Metric || c.Direction != earlier.Direction {
		return true
	}
	// The collector's time is in no function's, and the costs of one revision are by line, so neither is counted twice.
	if c.Kind == GC || earlier.Kind == GC || c.Direction == "" {
		return false
	}
	functions := append([]string{earlier.Function}, earlier.covers...)
	return slices.ContainsFunc(append([]string{c.Function}, c.covers...), func(f string) bool {
		return slices.Contains(functions, f)
	})
}
