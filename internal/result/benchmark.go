package result

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/text/distinct"
)

// A Benchmark is one leaf benchmark, at one GOMAXPROCS, on every side.
type Benchmark struct {
	Package  string    `json:"package"`
	Name     string    `json:"name"` // without the Benchmark prefix or a -N suffix
	Procs    int       `json:"procs"`
	Outcomes []Outcome `json:"outcomes"` // by side

	Method  Method  `json:"method,omitempty"`
	Why     string  `json:"why,omitempty"` // what ruled out a more precise method
	Rounds  []Round `json:"rounds,omitempty"`
	End     End     `json:"end,omitempty"`
	Seconds float64 `json:"seconds"` // spent on it, in all

	// Scenario says that its samples are starts of a service under load. Each of its named requests or steps is a
	// benchmark too, whose PartOf is the scenario's name. Parts is how many those are, on the scenario and on each.
	Scenario bool   `json:"scenario,omitempty"`
	PartOf   string `json:"part_of,omitempty"`
	Parts    int    `json:"parts,omitempty"`

	// FirstRuns is, by side, a whole program's run before any round; nil where that failed.
	FirstRuns []*Sample `json:"first_runs,omitempty"`

	// RoundSeconds is about what one more round would take.
	RoundSeconds float64 `json:"round_seconds,omitempty"`

	// A later run may go on from this one if its binaries have the same Builds, a digest for each side.
	Builds   []string `json:"builds,omitempty"`
	Sampling Sampling `json:"sampling,omitzero"`

	// Unreached says that the edit cannot affect it, so that it has one round at most. Reached, if not empty,
	// says why it can. Late, if not zero, is the iterations after which it has run edited code that go test's count does not.
	Unreached bool   `json:"unreached,omitempty"`
	Reached   string `json:"reached,omitempty"`
	Late      int    `json:"late,omitempty"`

	// Budgeted holds the units of the counters that a budget limits. Any other counter is only informational.
	Budgeted []string `json:"budgeted,omitempty"`

	Unlisted  bool         `json:"unlisted,omitempty"`  // it stands for a whole function, which was not listed
	Grafted   bool         `json:"grafted,omitempty"`   // head's version of the benchmark ran on every side
	Edited    bool         `json:"edited,omitempty"`    // the benchmark or its data differs, and some side ran its own
	Identical bool         `json:"identical,omitempty"` // it was not compared, and nothing that its package is built from differs
	Unproven  bool         `json:"unproven,omitempty"`  // a warning says what could not be measured, so no row is the same
	Warnings  []Diagnostic `json:"warnings,omitempty"`
	Causes    []Cause      `json:"causes,omitempty"` // of a broken budget, likeliest first
}

// A Sampling is how a benchmark's samples were being taken when they ended.
type Sampling struct {
	Short  time.Duration `json:"short"` // their length by the budget alone
	Length time.Duration `json:"length"`
	Full   bool          `json:"full,omitempty"` // they had the size of a long round
	Cold   bool          `json:"cold,omitempty"` // and no warm-up

	Crowds  bool `json:"crowds,omitempty"`   // the sides crowded each other out of the cache, so slices were long
	Apart   bool `json:"apart,omitempty"`    // no two sides were alive together
	InOrder bool `json:"in_order,omitempty"` // the benchmarks before it ran first
	Retried bool `json:"retried,omitempty"`  // it failed unless it ran as under go test
}

// A Cause is a place in the source that explains a cost or a change.
type Cause struct {
	Kind     string `json:"kind"`
	Function string `json:"function"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Message  string `json:"message"`
	Remedy   string `json:"remedy,omitempty"`
}

func (c Cause) String() string {
	if c.File == "" {
		return c.Message
	}
	return fmt.Sprintf("%s:%d: %s", c.File, c.Line, c.Message)
}

// A State says whether a side can run a benchmark.
type State string

// The states.
const (
	Runs    State = "runs"
	Absent  State = "absent"
	Skipped State = "skipped"
	Failed  State = "failed"
	Hung    State = "hung"
)

// Broken reports whether s is a failure of either kind.
func (s State) Broken() bool { return s == Failed || s == Hung }

// An Outcome is what became of a benchmark on one side. A pointer to one is the
// error of a run that gave no sample through the benchmark's own doing.
type Outcome struct {
	State  State  `json:"state"`
	Reason string `json:"reason,omitempty"` // one line
	Output string `json:"output,omitempty"` // the last that a failure printed
}

func (o *Outcome) Error() string { return string(o.State) + ": " + o.Reason }

// A Method is how the sides of a round share the machine.
type Method string

// The methods.
const (
	// Shared runs the sides at once on one core, each on its own CPU clock.
	Shared Method = "shared"
	// Sliced runs the sides in turn for a few milliseconds at a time, on the wall clock.
	Sliced Method = "slices"
	// Turns runs one side at a time on the wall clock, for the same iterations.
	Turns Method = "turns"
	// GoTest is Turns with each sample a process that chooses its own
	// iteration count, exactly as under go test.
	GoTest Method = "go-test"
	// Unpaired is for results that tare only read. Round i holds each side's
	// i'th sample, and nothing else ties them together.
	Unpaired Method = "unpaired"
)

// An End is why sampling stopped. It is empty if there was nothing to compare.
type End string

// The ends.
const (
	Settled   End = "settled"     // at a look, because of the values seen
	OutOfTime End = "out-of-time" // the benchmark's budget was spent
	Cut       End = "cut"         // by an interrupt or the limit on the whole command, perhaps before it began
)

// A Role is what a round was for.
type Role string

// The roles. Only Counted rounds enter an interval.
const (
	Pilot      Role = "pilot"      // chose the method and the iteration count
	Counted    Role = "counted"    // an independent sample
	Alone      Role = "alone"      // the last counted round again, one side at a time
	Long       Role = "long"       // checks that short samples hide nothing
	Brief      Role = "brief"      // the last counted round again, much shorter, to learn where its noise comes from
	OneCore    Role = "one-core"   // the same with GOMAXPROCS at 1, to learn the cause of two modes
	Superseded Role = "superseded" // counted until a check changed the method
)

// A Round is one sample from each side, taken together.
type Round struct {
	Role    Role      `json:"role"`
	Method  Method    `json:"method"`
	Layout  int       `json:"layout"`  // the seed that ordered the functions; 0 for the binary as built
	Order   []int     `json:"order"`   // the sides, as they were started
	Samples []*Sample `json:"samples"` // by side; nil where it did not run

	// Clock is that by which the samples' times count. In format version 1 there is none,
	// and a sample's Values hold whichever time counts.
	Clock Clock `json:"clock,omitempty"`

	// Slice, if not zero, is how long each side's sample ran at a time, in turn with the others'.
	Slice time.Duration `json:"slice,omitempty"`

	// Stolen is how long a virtual machine's host kept the core of a long, shared round waiting.
	Stolen time.Duration `json:"stolen,omitempty"`
}

// A Clock is a way to time a sample.
type Clock string

// The clocks.
const (
	WallClock   Clock = ""
	ThreadClock Clock = "thread" // runs only while the benchmark's own thread does
)

// Value returns a side's value in a unit, as it counts by the round's clock.
func (r Round) Value(side int, unit string) (float64, bool) {
	s := r.Samples[side]
	value, ok := s.Value(unit)
	switch {
	case s == nil || r.Clock == WallClock || s.Running <= 0:
	case unit == metric.Time:
		return s.Running.Seconds() / float64(s.N), true
	case unit == metric.Throughput && !slices.Contains(s.Reported, unit):
		value *= s.Wall.Seconds() / s.Running.Seconds()
	}
	return value, ok
}

// Pace returns a side's seconds for one iteration by the round's clock, whatever the benchmark reported.
func (r Round) Pace(side int) float64 {
	s := r.Samples[side]
	if r.Clock == ThreadClock && s.Running > 0 {
		return s.Running.Seconds() / float64(s.N)
	}
	return max(s.Wall, 1).Seconds() / float64(s.N)
}

// Duration returns how long the samples of r took.
func (r Round) Duration() (took time.Duration) {
	for _, s := range r.Samples {
		switch {
		case s == nil:
		case r.Method == Shared:
			took = max(took, s.Total)
		default:
			took += s.Total
		}
	}
	return took
}

// Each returns a value for each of the rounds.
func Each(rounds []Round, value func(Round) float64) []float64 {
	values := make([]float64, len(rounds))
	for i, r := range rounds {
		values[i] = value(r)
	}
	return values
}

// Warn adds a warning to b, once.
func (b *Benchmark) Warn(code, message, remedy string) {
	b.Warnings = distinct.Append(b.Warnings, Diagnostic{Code: code, Message: message, Remedy: remedy})
}

// With returns the rounds that have the role.
func (b *Benchmark) With(role Role) (rounds []Round) {
	for _, r := range b.Rounds {
		if r.Role == role {
			rounds = append(rounds, r)
		}
	}
	return rounds
}

// Pairs returns the values in unit that the base and the given side have in
// the same rounds.
func Pairs(rounds []Round, side int, unit string) (base, head []float64) {
	value := Reader(rounds, unit)
	for _, r := range rounds {
		b, okBase := value(r, 0)
		h, okHead := value(r, side)
		if okBase && okHead {
			base, head = append(base, b), append(head, h)
		}
	}
	return base, head
}

// Values returns the values in unit that one side has in rounds.
func Values(rounds []Round, side int, unit string) []float64 {
	var values []float64
	value := Reader(rounds, unit)
	for _, r := range rounds {
		if v, ok := value(r, side); ok {
			values = append(values, v)
		}
	}
	return values
}

// Units returns the unit of every metric that occurs in rounds, in the order of metric.Compare.
func Units(rounds []Round) []string {
	seen := make(map[string]float64)
	for _, r := range rounds {
		for _, s := range r.Samples {
			if s != nil {
				maps.Copy(seen, s.Values)
			}
		}
	}
	return slices.SortedFunc(maps.Keys(seen), metric.Compare)
}
