package cause

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"

	"github.com/tare/tare/internal/analysis/compiler"
	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/analysis/remedy"
	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/workspace/samecode"
)

// The sides. One revision is a head without a base.
const (
	Base = 0
	Head = 1
)

const (
	// alpha is the chance that noise passes for a change in one place. It is low, since the
	// rounds are looked at repeatedly. Only the few places that were edited are tested at this level.
	alpha = 0.005
	// lenientAlpha keeps a noisy total from hiding a change that other evidence has to confirm anyway.
	lenientAlpha = 10 * alpha
	// strictAlpha guards against the many unedited functions, of which one would pass at alpha by chance.
	strictAlpha = alpha / 10

	// leastShare, of a total, keeps a cost that is real but not worth reading about from being a cause.
	leastShare = 0.03
	// leastCounted, of a total, keeps a hair's difference in a count that has no noise from passing for a change.
	leastCounted = 0.005
	// most, of a cost, keeps one of its smaller parts from being given as the place or the nature of the whole.
	most = 0.5
)

// A Build is what is known exactly about the binaries of one package. Its subjects share it.
type Build struct {
	Code      [2]*Code
	Machine   *samecode.Pair  // nil if the machine code cannot be compared
	Decisions [2]compiler.Log // nil where the compiler was not asked
	Asked     []string        // the packages that it was asked about, sorted
	Aligned   bool            // the binaries that ran had every function on a cache line

	// ConditionsDiffer says that the same code may truly cost more on one side: they are
	// rival benchmarks, or have different settings or an unknown history.
	ConditionsDiffer bool

	edits edits
}

// NewBuild compares the files that the sides list. The base is nil for one revision.
func NewBuild(code [2]*Code) *Build {
	b := &Build{Code: code}
	if b.Compared() {
		b.edits = findEdits(code)
	}
	return b
}

// Compared reports whether there is a base.
func (b *Build) Compared() bool { return b.Code[Base] != nil }

// Edited reports whether any declaration differs between the sides.
func (b *Build) Edited() bool { return len(b.edits.decls) > 0 }

// Evidence is all that is known about one subject. Its causes depend on nothing else.
type Evidence struct {
	*Build
	Profiles map[profdiff.Metric]profdiff.Sides

	// These are what was measured while the CPU and the heap profiles were taken, by side
	// and round. There are none for profiles that were only read.
	CPUSamples, HeapSamples [2][]*result.Sample

	Focus *regexp.Regexp // if not nil, only stacks through a function that it matches count

	Snapshots *profdiff.Snapshots // nil unless the sides are two moments of one process

	benchmark       *place // its function in head, if that is known
	benchmarkEdited bool
	grafted         bool // both sides ran head's version of it

	unfocused  *Evidence // with every stack, if Profiles has only those in focus
	droppedFew bool      // some cause rested on too few samples
}

// NewEvidence returns evidence with no profiles.
func NewEvidence(b *Build) *Evidence {
	return &Evidence{Build: b, Profiles: make(map[profdiff.Metric]profdiff.Sides)}
}

// AddProfile adds a side's profile of the next round.
func (e *Evidence) AddProfile(m profdiff.Metric, side int, p *profdiff.Profile) {
	sides := e.Profiles[m]
	sides[side] = append(sides[side], p)
	e.Profiles[m] = sides
}

// SetBenchmark says that the subject is a benchmark function in one of some files of head's,
// whether head edited it, and whether both sides ran head's version.
func (e *Evidence) SetBenchmark(function string, files []string, edited, grafted bool) {
	e.grafted = grafted
	for _, file := range files {
		if decl := e.Code[Head].file(file).Lookup(function); decl != nil {
			e.benchmark, e.benchmarkEdited = new(e.Code[Head].placeOf(decl, decl.First)), edited
			return
		}
	}
}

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

// Total compares a measure of the whole subject.
func (e *Evidence) Total(unit string) (d profdiff.Diff, known bool) {
	// The CPU profiler allocates a little itself.
	if metric.Of(unit).Kind == metric.Allocation && len(e.HeapSamples[Head]) > 0 {
		return e.totalOf(e.HeapSamples, unit)
	}
	return e.totalOf(e.CPUSamples, unit)
}

func (e *Evidence) totalOf(sides [2][]*result.Sample, unit string) (d profdiff.Diff, known bool) {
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
	if len(values[Head]) == 0 {
		return d, false
	}
	d.Head = stats.Mean(values[Head])
	if e.Compared() {
		d.Base, d.Change = stats.Mean(values[Base]), stats.Difference(values[Base], values[Head])
	}
	return d, true
}

// exceeds reports whether a change is beyond noise, and at least of some size.
func exceeds(d profdiff.Diff, size float64) bool {
	return d.Beyond(alpha) && math.Abs(d.Change.Value) >= size
}

// slower returns the side on which d is larger. That is called the slow side, whatever the metric.
func slower(d profdiff.Diff) int { return slowSide(d.Change.Value) }

func slowSide(change float64) int {
	if change < 0 {
		return Base
	}
	return Head
}

// direction is that of a cost that the given side has.
func direction(slow int) Direction { return either(slow, Worse, Better) }

// slow is the reverse of direction.
func (d Direction) slow() int {
	if d == Better {
		return Base
	}
	return Head
}

// either picks the words for a cost that head has gained, or for one that it has lost.
func either[T ~string](slow int, gained, lost T) T {
	if slow == Base {
		return lost
	}
	return gained
}

// ifWorse returns a remedy if head is the slow side, since an improvement needs none.
func ifWorse(slow int, remedy string) string { return either(slow, remedy, "") }

// larger returns the larger of the sides' costs.
func larger(s *profdiff.Series) float64 { return max(s.Mean(Base), s.Mean(Head)) }

// excess returns how much more the slow side costs than the other.
func excess(s *profdiff.Series, slow int) float64 { return s.Mean(slow) - s.Mean(1-slow) }

// ratio returns part/whole, or zero if the whole is.
func ratio(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}

// size returns the larger of the sides' totals in a metric.
func (e *Evidence) size(m profdiff.Metric) float64 { return larger(e.Profiles[m].Sum(nil)) }

// A filter picks stacks of either side.
type filter func(side int, s profdiff.Stack) bool

func both(f, g filter) filter {
	return func(side int, s profdiff.Stack) bool { return f(side, s) && g(side, s) }
}

// in picks the stacks whose innermost own code is in a function. The collector's are
// left out, since it takes its assists from whoever allocates next, and not from who made the garbage.
func (e *Evidence) in(function string) filter {
	return func(side int, s profdiff.Stack) bool {
		p, _ := e.Code[side].innermost(s)
		return p != nil && p.function == function && !remedy.Collects(s)
	}
}

// byFunction groups a metric by the innermost own function of the stacks that keep picks.
func (e *Evidence) byFunction(m profdiff.Metric, keep filter) map[string]*profdiff.Series {
	return profdiff.Group(e.Profiles[m], func(side int, s profdiff.Stack) (string, bool) {
		if p, _ := e.Code[side].innermost(s); p != nil && (keep == nil || keep(side, s)) {
			return p.function, true
		}
		return "", false
	})
}

// grownMost returns the innermost own function whose cost in the stacks that keep
// picks grew most towards the slow side, and that cost.
func (e *Evidence) grownMost(m profdiff.Metric, slow int, keep filter) (string, *profdiff.Series) {
	all := e.byFunction(m, keep)
	grown := make(map[string]float64)
	for function, series := range all {
		grown[function] = excess(series, slow)
	}
	function := largest(grown)
	return function, all[function]
}

// each calls visit with the stacks of one side, scaled so that they add up to the mean.
func (e *Evidence) each(m profdiff.Metric, side int, visit func(profdiff.Stack)) {
	eachStack(e.Profiles[m][side], visit)
}

func eachStack(rounds []*profdiff.Profile, visit func(profdiff.Stack)) {
	for _, p := range rounds {
		for _, s := range p.Stacks {
			s.Scale(1 / float64(len(rounds)))
			visit(s)
		}
	}
}

// site gathers what one line costs, for a remedy.
func (e *Evidence) site(side int, at place) remedy.Site {
	beneath := func(metrics ...profdiff.Metric) (stacks []profdiff.Stack) {
		for _, m := range metrics {
			e.each(m, side, func(s profdiff.Stack) {
				if p, i := e.Code[side].innermost(s); p != nil && p.Position == at.Position {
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
