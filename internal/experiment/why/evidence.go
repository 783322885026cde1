package why

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/tare/tare/internal/analysis/compiler"
	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/analysis/remedy"
	"github.com/tare/tare/internal/gosource"
	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/workspace/samecode"
)

const (
	// alpha is the chance that noise passes for a change in one place. The
	// few places that were edited are the only ones tested at that level.
	alpha = 0.005

	// smallest is the least part of a total that is worth a cause.
	smallest = 0.03
)

// A build is what is known exactly about the binaries of one package.
type build struct {
	code      [2]*code
	edits     edits
	machine   *samecode.Pair
	decisions [2]*compiler.Log // nil where the compiler was not asked

	asked   map[string]bool // about these packages
	aligned bool            // the binaries that ran had every function on a cache line

	// unlike says that the same code may truly cost more on one side: they are
	// rival benchmarks, or have different settings or an unknown history.
	unlike bool
}

// evidence is all that is known about one subject. Causes are a pure function of it.
type evidence struct {
	*build
	profiles map[profdiff.Metric]profdiff.Sides
	samples  [2][]*result.Sample // of the CPU profiles; none if those were only read
	counts   [2][]*result.Sample // of the heap profiles

	snapshots *profdiff.Snapshots // nil unless the sides are two moments of one process

	entry           *place // the benchmark's function, if it is known
	editedBenchmark bool   // head edited the benchmark
	sharedBenchmark bool   // and both sides ran head's version
}

func (e *evidence) compared() bool { return e.code[base] != nil }

// measure returns a value of a sample, in the units that are derived too.
func measure(s *result.Sample, unit string) (float64, bool) {
	switch unit {
	case metric.CPUTime:
		return s.CPU.Seconds() / float64(s.N), s.CPU > 0
	case metric.Collections:
		return float64(s.Collections) / float64(s.N), true
	}
	return s.Value(unit)
}

// total compares a measure of the whole subject.
func (e *evidence) total(unit string) (d profdiff.Diff, known bool) {
	// The CPU profiler allocates a little itself.
	if (unit == metric.Bytes || unit == metric.Allocs) && len(e.counts[head]) > 0 {
		return e.totalOf(e.counts, unit)
	}
	return e.totalOf(e.samples, unit)
}

func (e *evidence) totalOf(sides [2][]*result.Sample, unit string) (d profdiff.Diff, known bool) {
	var values [2][]float64
	for side, samples := range sides {
		for _, s := range samples {
			v, ok := measure(s, unit)
			if !ok {
				return d, false
			}
			values[side] = append(values[side], v)
		}
	}
	if len(values[head]) == 0 {
		return d, false
	}
	d.Head = stats.Mean(values[head])
	if e.compared() {
		d.Base, d.Change = stats.Mean(values[base]), stats.Difference(values[base], values[head])
	}
	return d, true
}

// moved reports whether d is beyond noise, and at least a part of the given size.
func moved(d profdiff.Diff, part, size float64) bool {
	return d.Beyond(alpha) && math.Abs(d.Change.Value) >= part*size
}

// slower returns the side on which d is larger.
func slower(d profdiff.Diff) int {
	if d.Change.Value < 0 {
		return base
	}
	return head
}

// direction is that of a cost that the given side has.
func direction(slow int) Direction {
	if slow == base {
		return Better
	}
	return Worse
}

// slow is the reverse of direction.
func (d Direction) slow() int {
	if d == Better {
		return base
	}
	return head
}

// either picks the words for a cost that head has gained, or for one that it has lost.
func either(slow int, gained, lost string) string {
	if slow == base {
		return lost
	}
	return gained
}

// size returns the larger of the sides' totals in a metric.
func (e *evidence) size(m profdiff.Metric) float64 {
	all := e.profiles[m].Sum(nil)
	return max(all.Mean(base), all.Mean(head))
}

// A filter picks stacks of either side.
type filter func(side int, s profdiff.Stack) bool

// in picks the stacks whose innermost own code is in a function. The collector's
// are left out: it makes whoever allocates help, whoever made the garbage.
func (e *evidence) in(function string) filter {
	return func(side int, s profdiff.Stack) bool {
		p, _ := e.code[side].innermost(s)
		return p != nil && p.function == function && !remedy.Collects(s)
	}
}

// byFunction groups a metric by the innermost own function of the stacks that keep picks.
func (e *evidence) byFunction(m profdiff.Metric, keep filter) map[string]*profdiff.Series {
	return profdiff.Group(e.profiles[m], func(side int, s profdiff.Stack) (string, bool) {
		if p, _ := e.code[side].innermost(s); p != nil && (keep == nil || keep(side, s)) {
			return p.function, true
		}
		return "", false
	})
}

// each calls visit with the stacks of one side, scaled so that they add up to the mean.
func (e *evidence) each(m profdiff.Metric, side int, visit func(profdiff.Stack)) {
	rounds := e.profiles[m][side]
	for _, p := range rounds {
		for _, s := range p.Stacks {
			s.Value /= float64(len(rounds))
			visit(s)
		}
	}
}

// lines is the cost of each line of a function on one side, with all that it calls.
type lines struct {
	place // of any of them
	side  int
	cost  map[int]float64
}

func (e *evidence) lines(m profdiff.Metric, side int, function string, keep filter) lines {
	l := lines{place: place{function: function}, side: side, cost: make(map[int]float64)}
	e.each(m, side, func(s profdiff.Stack) {
		p, _ := e.code[side].innermostThat(s, func(p *place) bool { return p.function == function })
		if p != nil && (keep == nil || keep(side, s)) {
			l.place = *p
			l.cost[p.Line] += s.Value
		}
	})
	return l
}

// growth returns by how much each line of a function costs more on the slow
// side than its counterpart does on the other.
func (e *evidence) growth(m profdiff.Metric, slow int, function string, keep filter) (own lines, grown map[int]float64) {
	own = e.lines(m, slow, function, keep)
	grown = maps.Clone(own.cost)
	other := e.lines(m, 1-slow, function, keep)
	counterpart := func(line int) (int, gosource.Fate) { return line, gosource.Kept }
	if own.decl != nil && other.decl != nil {
		counterpart = gosource.Align(other.decl, own.decl).Line
	}
	for line, cost := range other.cost {
		if line, fate := counterpart(line); fate != gosource.Unmatched {
			grown[line] -= cost
		}
	}
	return own, grown
}

// site gathers what one line costs, for a remedy.
func (e *evidence) site(side int, at place) remedy.Site {
	beneath := func(metrics ...profdiff.Metric) (stacks []profdiff.Stack) {
		for _, m := range metrics {
			e.each(m, side, func(s profdiff.Stack) {
				if p, i := e.code[side].innermost(s); p != nil && p.Position == at.Position {
					s.Frames = s.Frames[:i]
					stacks = append(stacks, s)
				}
			})
		}
		return stacks
	}
	site := remedy.Site{
		Time:    slices.DeleteFunc(beneath(profdiff.CPU), remedy.Collects),
		Memory:  beneath(profdiff.Bytes),
		Waiting: beneath(waits()...),
	}
	if at.decl != nil {
		site.Statement = at.decl.File.Statement(at.Line)
	}
	return site
}

// mainCallee returns the function that most of the stacks' cost lies in, of
// those that their line calls. It is empty if the line spends that itself.
func mainCallee(stacks []profdiff.Stack) string {
	costs := make(map[string]float64)
	for _, s := range stacks {
		var callee string
		if len(s.Frames) > 0 {
			callee = profdiff.Declared(s.Frames[len(s.Frames)-1].Function)
		}
		costs[callee] += s.Value
	}
	return profdiff.Short(largest(costs))
}

// ranked returns the keys from the largest value down.
func ranked[K cmp.Ordered](values map[K]float64) []K {
	return slices.SortedFunc(maps.Keys(values), func(a, b K) int {
		return cmp.Or(cmp.Compare(values[b], values[a]), cmp.Compare(a, b))
	})
}

// largest returns the key with the largest value, or the zero key.
func largest[K cmp.Ordered](values map[K]float64) (key K) {
	if len(values) > 0 {
		key = ranked(values)[0]
	}
	return key
}
