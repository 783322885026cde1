package why

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tare/tare/internal/ab"
	"github.com/tare/tare/internal/profdiff"
	"github.com/tare/tare/internal/result"
)

// An inquiry gathers the evidence on one target.
type inquiry struct {
	*job
	*evidence
	target *ab.Target
	probes [2]*ab.Probe
	sides  []int // those that exist
	files  map[result.Kind][2][]*profdiff.File

	n       [2]int        // operations in one round
	cost    time.Duration // of the last round
	promise float64       // how much it seemed to have changed
}

// shortest is the length of a recording. A machine changes speed within a second,
// so the sides have to take short turns if they are to see the same one.
const shortest = 150 * time.Millisecond

// round records each side once, from a fresh process. The sides take turns at
// going first. A layout of zero is the binary as built.
func (q *inquiry) round(ctx context.Context, r result.Recording, n [2]int, layout int) error {
	count := len(q.files[r.Kind][head])
	q.Progress.Status(fmt.Sprintf("%s: %s profile %d", q.target.Benchmark.Name, r.Kind, count+1))
	order, probes := slices.Clone(q.sides), q.probes
	if count%2 == 1 {
		slices.Reverse(order)
	}
	for _, side := range order {
		if layout != 0 {
			var err error
			if probes[side], q.aligned, err = probes[side].Relink(ctx, layout); err != nil {
				return err
			}
		}
	}
	start := time.Now()
	for _, side := range order {
		r.Path, r.N = filepath.Join(q.stage.Scratch, "recording"), n[side]
		sample, err := probes[side].Record(ctx, r)
		if outcome, ok := errors.AsType[*result.Outcome](err); ok {
			return &sideFailure{side, outcome}
		} else if err != nil {
			return err
		}
		if err := q.take(ctx, side, r, sample); err != nil {
			return fmt.Errorf("read the %s profile of %s: %w", r.Kind, q.target.Benchmark.Name, err)
		}
	}
	q.cost = time.Since(start)
	return nil
}

// take adds a recording to the evidence.
func (q *inquiry) take(ctx context.Context, side int, r result.Recording, sample *result.Sample) error {
	defer os.Remove(r.Path)
	add := func(m profdiff.Metric, p *profdiff.Profile) {
		sides := q.profiles[m]
		sides[side] = append(sides[side], p)
		q.profiles[m] = sides
	}
	file, err := readRecording(ctx, r)
	if err != nil {
		return err
	}
	file.Ops = float64(sample.N)
	files := q.files[r.Kind]
	files[side] = append(files[side], file)
	q.files[r.Kind] = files

	switch r.Kind {
	case result.CPUProfile:
		p := file.Profile(profdiff.CPU)
		p.Calibrate(sample.CPU.Seconds() / file.Ops)
		add(profdiff.CPU, p)
		q.samples[side] = append(q.samples[side], sample)
	case result.HeapProfile:
		objects, inUse := file.Profile(profdiff.Objects), file.Profile(profdiff.InUse)
		objects.CountTiny(sample.Values[result.Allocs])
		if q.target.Program {
			inUse.Scale(1 / file.Ops) // each run had a heap of its own
		}
		add(profdiff.Bytes, file.Profile(profdiff.Bytes))
		add(profdiff.Objects, objects)
		add(profdiff.InUse, inUse)
		q.counts[side] = append(q.counts[side], sample)
	case result.BlockProfile:
		add(profdiff.Block, file.Profile(profdiff.Block))
	case result.MutexProfile:
		add(profdiff.Mutex, file.Profile(profdiff.Mutex))
	case result.Trace:
		add(profdiff.Asleep, file.Profile(profdiff.Asleep))
	}
	return nil
}

// pilot records each side once, and chooses the operations in a round.
func (q *inquiry) pilot(ctx context.Context) error {
	if q.files != nil {
		return nil
	}
	q.files = make(map[result.Kind][2][]*profdiff.File)
	if err := q.round(ctx, result.Recording{Kind: result.CPUProfile, Length: shortest}, q.n, 0); err != nil {
		return err
	}
	for _, side := range q.sides {
		if c := q.code[side]; c.packages == nil && c.owns == nil {
			c.owns = guessOwner(q.profiles[profdiff.CPU][side]...)
		}
	}

	// Slow set-up is paid for each recording, so those had better be few and long.
	length := q.cost / time.Duration(2*len(q.sides))
	for _, side := range q.sides {
		// So they had if a short one would miss the collector.
		const collections = 4
		s := q.samples[side][0]
		if perSecond := s.Values[result.Bytes] * float64(s.N) / s.Wall.Seconds(); s.Collections < collections && perSecond > float64(s.HeapGoal) {
			length = max(length, time.Duration(collections*float64(s.HeapGoal)/2/perSecond*float64(time.Second)))
		}
	}
	if q.Single {
		length = max(length, q.Budget/4)
	}
	length = min(max(length, shortest), time.Second)
	for _, side := range q.sides {
		s := q.samples[side][0]
		took := max(s.Wall, 1)
		if s.TimerStops > 8 {
			took = max(took, s.Total/4) // time with the timer stopped has to be bounded too
		}
		q.n[side] = int(min(max(float64(s.N)*length.Seconds()/took.Seconds(), 1), 1e9))
	}
	// What a benchmark does once is spread over its operations, so both sides do as many.
	if fewer := min(q.n[base], q.n[head]); max(q.n[base], q.n[head]) <= 8*fewer {
		q.n = [2]int{fewer, fewer}
	}
	return nil
}

// profileCPU takes rounds until the causes are clear or the budget is spent.
func (q *inquiry) profileCPU(ctx context.Context) error {
	const (
		fewest, usual      = 3, 8
		layouts, perLayout = 3, 4
	)
	// The pilot's counts were its own.
	q.files[result.CPUProfile], q.profiles[profdiff.CPU], q.samples = [2][]*profdiff.File{}, profdiff.Sides{}, [2][]*result.Sample{}
	var used time.Duration
	for rounds := 1; ; rounds++ {
		var layout int
		if q.compared() {
			layout = 1 + (rounds-1)/perLayout%layouts
		}
		if err := q.round(ctx, result.Recording{Kind: result.CPUProfile}, q.n, layout); err != nil {
			return err
		}
		used += q.cost
		spent := used+q.cost/2 > q.Budget || q.late()
		// On a busy machine a round may get too little of a core to show anything.
		starved := q.cpuTime() < 250*time.Millisecond && rounds < 2*usual && used < q.Budget+5*time.Second && !q.late()
		if spent && !starved && (rounds >= fewest || q.Single) || q.compared() && rounds >= usual && rounds%2 == 0 && q.ledger().settled() {
			break
		}
	}
	if wall, _ := q.total(result.Time); q.size(profdiff.CPU) == 0 && q.n[head] == 1e9 || wall.Head < 1e-10 {
		q.warn(q.target.Benchmark.Name+" takes no time however many operations it is asked for, so there is nothing to profile",
			"make it loop with b.Loop; tare vet finds such mistakes")
	}
	return nil
}

// cpuTime returns how much CPU time the CPU profiles of the costlier side cover.
func (q *inquiry) cpuTime() time.Duration {
	var sums [2]time.Duration
	for side, samples := range q.samples {
		for _, s := range samples {
			sums[side] += cmp.Or(s.CPU, s.Wall)
		}
	}
	return max(sums[base], sums[head])
}

// repeats returns how many rounds of another kind to take, if each costs what the last did.
func (q *inquiry) repeats(most int) int {
	if q.Single {
		return 1
	}
	return min(max(int(q.Budget/4/max(q.cost, 1)), 2), most)
}

// profileHeap records every allocation where that is affordable, and a sample otherwise.
func (q *inquiry) profileHeap(ctx context.Context) error {
	const affordable = 50_000
	objects, counted := q.total(result.Allocs)
	bytes, _ := q.total(result.Bytes)
	perOp := max(objects.Base, objects.Head)
	if counted && max(bytes.Base, bytes.Head) < 0.5 {
		return nil
	}
	// Memory in use can be compared only after the same work.
	r, n := result.Recording{Kind: result.HeapProfile, Rate: q.HeapRate}, q.n[head]
	if q.compared() {
		n = min(n, q.n[base])
	}
	if counted && r.Rate == 0 {
		r.Rate = 1
		if perOp*float64(n) > affordable {
			r.Rate = int(math.Ceil(max(bytes.Base, bytes.Head) * float64(n) / affordable))
		}
		// Fewer operations are better than a sample, if they are still many.
		if fewer := int(affordable / perOp); r.Rate > 1 && fewer >= 100 {
			r.Rate, n = 1, fewer
		}
	}
	for i := 0; i < q.repeats(4); i++ {
		if err := q.round(ctx, r, [2]int{n, n}, 0); err != nil {
			return err
		}
	}
	return nil
}

// profileWaits records each kind of waiting once, and goes on with those that matter.
func (q *inquiry) profileWaits(ctx context.Context) error {
	wall, _ := q.total(result.Time)
	matters := func(m profdiff.Metric) bool {
		own := q.profiles[m].Sum(q.ownWait)
		return max(own.Mean(base), own.Mean(head)) >= 0.02*max(wall.Base, wall.Head)
	}
	record := func(kind result.Kind, m profdiff.Metric) error {
		for i := 0; i == 0 || i < q.repeats(8) && matters(m) && !q.late(); i++ {
			if err := q.round(ctx, result.Recording{Kind: kind}, q.n, 0); err != nil {
				return err
			}
		}
		return nil
	}
	if err := record(result.BlockProfile, profdiff.Block); err != nil {
		return err
	}
	// A lock that kept nobody waiting is in neither profile.
	if matters(profdiff.Block) {
		if err := record(result.MutexProfile, profdiff.Mutex); err != nil {
			return err
		}
	}
	if q.maySleep() {
		return record(result.Trace, profdiff.Asleep)
	}
	return nil
}

// maySleep reports whether a trace is worth taking: some time is not the CPU's,
// and the timer runs throughout, since a trace cannot pause with it.
func (q *inquiry) maySleep() bool {
	wall, _ := q.total(result.Time)
	cpu, _ := q.total(result.CPUTime)
	return (cpu.Base < 0.95*wall.Base || cpu.Head < 0.95*wall.Head) && q.samples[head][0].TimerStops <= 8 && q.cost < 5*time.Second
}
