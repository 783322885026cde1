package benchmodel

import "slices"

// Flow follows a set of states, one a bit, along every path through the steps of
// b. It calls transfer with each step and the states before it, perhaps several
// times, and last with those that hold once the loops around it have gone round.
// Transfer returns the states after the step, or at the start of what it holds.
// Flow returns the states at the end, which are none if every path aborts.
func Flow[S ~uint8](b *Benchmark, start S, transfer func(*Step, S) S) S {
	f := flow[S]{transfer, make(map[*Step]S), make(map[*Step]S)}
	return f.run(b.Root, start)
}

type flow[S ~uint8] struct {
	transfer          func(*Step, S) S
	breaks, continues map[*Step]S
}

func (f *flow[S]) sequence(steps []*Step, states S) S {
	for _, s := range steps {
		states = f.run(s, states)
	}
	return states
}

func (f *flow[S]) run(s *Step, before S) S {
	if before == 0 {
		return 0
	}
	states := f.transfer(s, before)
	var after S
	switch s.Kind {
	case Break:
		f.breaks[s.Target] |= states
	case Continue:
		f.continues[s.Target] |= states
	case Abort:
	case Choice:
		for _, arm := range s.Steps {
			after |= f.run(arm, states)
		}
	case Repeat:
		after = f.loop(s, states)
	case Callback, Go, Cleanup:
		f.sequence(s.Steps, states)
		after = before
	default:
		after = f.sequence(s.Steps, states) | take(f.continues, s)
	}
	return after | take(f.breaks, s)
}

// loop takes it that a loop goes round at least once.
func (f *flow[S]) loop(s *Step, entry S) S {
	turn := func(states S) S { return f.sequence(s.Steps, states) | take(f.continues, s) }
	back := turn(entry)
	if n, ok := s.Loop.Count.Const(); back != entry && !(ok && n <= 1) {
		for more := turn(back); more&^back != 0; more = turn(back) {
			back |= more
		}
	}
	if s.Loop.endless && s.Loop.Style == Plain {
		return 0
	}
	return back
}

func take[S ~uint8](states map[*Step]S, s *Step) S {
	defer delete(states, s)
	return states[s]
}

// A Timer is the states that the timer may be in.
type Timer uint8

// The states of the timer.
const (
	Running Timer = 1 << iota
	Stopped
	Unsure // unseen code has had b
)

// MayBeStopped reports whether some path that was seen leaves the timer stopped.
func (t Timer) MayBeStopped() bool { return t&Stopped != 0 && t&Unsure == 0 }

func (b *Benchmark) followTimer() {
	starts := b.Root.All(func(s *Step) bool { return s.Bench == b && s.Calls("StartTimer") })
	// The timer may be worked from a goroutine or a callback.
	aside := slices.ContainsFunc(starts, func(s *Step) bool { return s.Under(Go, Callback) != nil })
	// Two ifs, one that stops and one that starts, may well go together.
	paired := func(stop *Step) bool {
		first := stop.Under(Choice)
		return first != nil && slices.ContainsFunc(starts, func(start *Step) bool {
			second := start.Under(Choice)
			return second != nil && !first.Holds(start) && !second.Holds(stop)
		})
	}
	Flow(b, Running, func(s *Step, t Timer) Timer {
		s.Timer = t
		switch {
		case s.Kind == Cleanup:
			return Stopped
		case s.Bench != b:
		case s.Kind == Escape && t != Running, s.Calls("StopTimer") && (aside || paired(s)):
			return Unsure
		case s.Calls("StopTimer"):
			return Stopped
		case s.Calls("StartTimer"):
			return Running
		}
		return t
	})
	// The last call of b.Loop stops the timer.
	for _, loop := range b.Loops() {
		if loop.Under(Go) == nil {
			for s := range b.Root.Inside() {
				if s.After(loop) && !slices.ContainsFunc(starts, func(start *Step) bool { return loop.End < start.Order && start.Order < s.Order }) {
					s.Timer = Stopped
				}
			}
		}
	}
}

// follows reports whether s, which comes later than earlier, is on a path with it.
func follows(s, earlier *Step) bool {
	for p := range earlier.Ancestors() {
		if p.Holds(s) {
			return p.Kind != Choice
		}
		if last := p.Steps[len(p.Steps)-1]; p.Kind == Arm && last.Kind == Break && last.Target.Holds(s) {
			return false
		}
	}
	return false
}

// After reports whether s can run after earlier has ended, leaving loops aside.
func (s *Step) After(earlier *Step) bool { return s.Order > earlier.End && follows(s, earlier) }
