package why

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/experiment"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/sys/awake"
)

// An inquiry gathers the evidence on one target.
type inquiry struct {
	*job
	*evidence
	target  *experiment.Target
	runners [2]*experiment.Runner
	sides   []int // those that exist
	files   map[result.Kind][2][]*profdiff.File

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
	q.Environment.Progress.Status(fmt.Sprintf("%s: %s profile %d", q.target.Benchmark.Name, r.Kind, count+1))
	order, runners := slices.Clone(q.sides), q.runners
	if count%2 == 1 {
		slices.Reverse(order)
	}
	for _, side := range order {
		if layout != 0 {
			var err error
			if runners[side], q.aligned, err = runners[side].Relink(ctx, layout); err != nil {
				return err
			}
		}
	}
	start, suspended := awake.Now(), awake.Suspended()
	var samples [2]*result.Sample
	var files [2]*profdiff.File
	for _, side := range order {
		var err error
		r.Path, r.N = filepath.Join(q.workspace.Scratch, "recording"), n[side]
		samples[side], err = runners[side].Record(ctx, r)
		if outcome, ok := errors.AsType[*result.Outcome](err); ok {
			return &sideFailure{side, outcome}
		} else if err != nil {
			return err
		}
		if files[side], err = readRecording(ctx, r); err != nil {
			return fmt.Errorf("read the %s profile of %s: %w", r.Kind, q.target.Benchmark.Name, err)
		}
	}
	if awake.Suspended() != suspended {
		return q.round(ctx, r, n, layout)
	}
	// A round counts only if it is whole.
	for _, side := range order {
		q.take(side, r.Kind, files[side], samples[side])
	}
	q.cost = awake.Since(start)
	return nil
}

// take adds a recording to the evidence.
func (q *inquiry) take(side int, kind result.Kind, file *profdiff.File, sample *result.Sample) {
	add := func(m profdiff.Metric, p *profdiff.Profile) {
		sides := q.profiles[m]
		sides[side] = append(sides[side], p)
		q.profiles[m] = sides
	}
	file.Ops = float64(sample.N)
	files := q.files[kind]
	files[side] = append(files[side], file)
	q.files[kind] = files

	switch kind {
	case result.CPUProfile:
		p := file.Profile(profdiff.CPU)
		p.Calibrate(sample.CPU.Seconds() / file.Ops)
		add(profdiff.CPU, p)
		q.samples[side] = append(q.samples[side], sample)
	case result.HeapProfile:
		objects, inUse := file.Profile(profdiff.Objects), file.Profile(profdiff.InUse)
		objects.CountTiny(sample.Values[metric.Allocs])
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

	length := q.length()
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

// length returns how long a recording should be, in the light of the pilot.
func (q *inquiry) length() time.Duration {
	// Slow set-up is paid for each recording, so those had better be few and long.
	length := min(max(q.cost/time.Duration(2*len(q.sides)), shortest), time.Second)
	if q.Sides.Single {
		length = max(length, min(q.Budget/4, time.Second))
	}
	// So they had if a short one would miss the collector.
	for _, side := range q.sides {
		const collections = 4
		s := q.samples[side][0]
		cycle := float64(s.HeapGoal) / 2 / (s.Values[metric.Bytes] * float64(s.N)) * s.Wall.Seconds()
		if s.Collections < collections && cycle < 1 {
			length = max(length, time.Duration(min(collections*cycle, 2)*float64(time.Second)))
		}
	}
	return length
}

// profileCPU takes rounds until the causes are clear or the budget is spent.
func (q *inquiry) profileCPU(ctx context.Context) error {
	const (
		fewest, usual      = 3, 8
		layouts, perLayout = 3, 4
	)
	// The pilot counts as a round only if it did the same work, as it will have if an operation is slow.
	if slices.ContainsFunc(q.sides, func(side int) bool { return q.samples[side][0].N != q.n[side] }) {
		q.files[result.CPUProfile], q.profiles[profdiff.CPU], q.samples = [2][]*profdiff.File{}, profdiff.Sides{}, [2][]*result.Sample{}
	}
	budget := q.Budget
	if !q.deadline.IsZero() {
		budget = min(budget, awake.Until(q.deadline)/3)
	}
	var used time.Duration
	done := func(rounds int) bool {
		// On a busy machine a round may get too little of a core to show anything.
		starved := q.cpuTime() < 250*time.Millisecond && rounds < 2*usual && used < budget+5*time.Second
		if used+q.cost/2 > budget && !starved {
			return rounds >= fewest || q.Sides.Single && rounds > 0
		}
		return q.compared() && rounds >= usual && rounds%2 == 0 && q.ledger().settled()
	}
	for rounds := len(q.samples[head]); !done(rounds); rounds++ {
		var layout int
		if q.compared() {
			layout = 1 + rounds/perLayout%layouts
		}
		if err := q.round(ctx, result.Recording{Kind: result.CPUProfile}, q.n, layout); err != nil {
			return err
		}
		used += q.cost
	}
	if wall, _ := q.total(metric.Time); wall.Head < 1e-10 {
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
