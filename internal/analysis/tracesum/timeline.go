package tracesum

import "time"

// A Timeline divides a trace into at most Slices equal steps, however long it is.
type Timeline struct {
	Step time.Duration

	// Procs holds, for each processor and step, the time spent on each activity.
	// Idle is left at zero.
	Procs [][]Slice

	// Ready holds, for each step, the time that goroutines spent waiting for a processor.
	Ready []time.Duration
}

// A Slice is one step on one processor.
type Slice [activities]time.Duration

// Slices is the most steps in a Timeline. Except in a trace of a few microseconds,
// there are at least half as many.
const Slices = 512

// cover lengthens the step until the timeline reaches end.
func (t *Timeline) cover(end time.Duration) {
	for end/t.Step >= Slices {
		t.Step *= 2
		for _, lane := range t.Procs {
			halve(lane, func(a, b Slice) Slice {
				for i := range a {
					a[i] += b[i]
				}
				return a
			})
		}
		halve(t.Ready, func(a, b time.Duration) time.Duration { return a + b })
	}
}

func halve[T any](steps []T, sum func(a, b T) T) {
	for i := range Slices / 2 {
		steps[i] = sum(steps[2*i], steps[2*i+1])
	}
	clear(steps[Slices/2:])
}

// spread calls add for each step that overlaps a span of time, with the overlap.
func (t *Timeline) spread(from, to time.Duration, add func(step int, d time.Duration)) {
	for step := from / t.Step; from < to; step++ {
		end := min(to, (step+1)*t.Step)
		add(int(step), end-from)
		from = end
	}
}

// trim drops the steps after end.
func (t *Timeline) trim(end time.Duration) {
	steps := (end + t.Step - 1) / t.Step
	t.Ready = t.Ready[:steps]
	for i := range t.Procs {
		t.Procs[i] = t.Procs[i][:steps]
	}
}
