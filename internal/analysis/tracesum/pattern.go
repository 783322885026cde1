package tracesum

import (
	"cmp"
	"slices"
	"time"
)

// A Pattern is a reason why a program got less from its processors than it might.
type Pattern struct {
	Kind  Kind
	Place Place // where goroutines waited, were created, or ran alone

	Group *Group // the goroutines that it is about; for a lock, those that waited
	Wait  *Wait  // where others were held up; nil if there is no such place

	// Count is the goroutines that were Tiny, or else the waits.
	Count int
	// Share is the part of the trace that was Serial, or else of the processors'
	// time that went unused because of the pattern. It is zero where the cost lies
	// in how often goroutines start or stop.
	Share float64
}

// A Kind names a pattern.
type Kind string

// The kinds.
const (
	Serial        Kind = "serial"
	Tiny          Kind = "tiny-goroutines"
	ChannelLimits Kind = "channel"
	LockLimits    Kind = "lock"
	FewWorkers    Kind = "few-workers"
)

const (
	// Shortest is the length of trace below which patterns are not looked for.
	Shortest = time.Millisecond

	// switchCost is roughly what it takes to start and end a goroutine, or to park
	// and wake one, while tracing. Many of those matter once they come to a
	// twentieth of the time that the program ran.
	switchCost = time.Microsecond
	many       = 1000
)

// Patterns returns the patterns that s shows, at most one of each kind.
// In doubt it returns none.
func (s *Summary) Patterns() []Pattern {
	if s.Duration < Shortest {
		return nil
	}
	var found []Pattern
	for _, look := range []func() (Pattern, bool){s.tiny, s.lock, s.chatter, s.backlog} {
		if p, ok := look(); ok && !slices.ContainsFunc(found, func(old Pattern) bool { return old.Kind == p.Kind }) {
			found = append(found, p)
		}
	}
	if len(found) > 0 {
		return found
	}
	// These two see only that processors were spare, which any of the others would explain.
	for _, look := range []func() (Pattern, bool){s.serial, s.fewWorkers} {
		if p, ok := look(); ok {
			return []Pattern{p}
		}
	}
	return nil
}

// capacity returns the time of all the processors together.
func (s *Summary) capacity() (sum time.Duration) {
	for _, d := range s.Time {
		sum += d
	}
	return sum
}

// costly reports whether n switches between goroutines matter, in a program that is not mostly idle.
func (s *Summary) costly(n int) bool {
	return n >= many && s.Quiet() < 0.5 && time.Duration(n)*switchCost >= s.Time[Program]/20
}

// tiny looks for a go statement that starts many goroutines with next to nothing to do.
func (s *Summary) tiny() (best Pattern, ok bool) {
	for _, g := range s.Groups {
		// One that waits for the outside world is there for that, not for its work.
		if !g.Library && g.Brief > best.Count && 2*g.Brief >= g.Count && g.External <= g.Running {
			best = Pattern{Kind: Tiny, Place: g.Created, Group: g, Count: g.Brief}
		}
	}
	return best, s.costly(best.Count)
}

// lock looks for goroutines that queued for a lock while processors stood idle. Waiting
// alone proves nothing: with every processor busy it costs no time. Failing that, it looks
// for a lock that is held so briefly that spinning usually wins it, and is fought over.
func (s *Summary) lock() (Pattern, bool) {
	var idlest, busiest Pattern
	var mostIdle, idle time.Duration
	var total int
	for _, w := range s.Waits {
		if w.Reason != Lock || len(w.Handoffs) == 0 {
			continue
		}
		p := Pattern{Kind: LockLimits, Place: w.Place, Group: w.Handoffs[0].Waiter, Wait: w, Count: w.Count}
		// The waiters could have used no more than a processor each.
		here := min(w.Time, w.Idle)
		idle = min(idle+here, s.Time[Idle])
		if here > mostIdle {
			mostIdle, idlest = here, p
		}
		total += w.Count
		if w.Count > busiest.Count {
			busiest = p
		}
	}
	if share(idle, s.Duration) >= 0.2 && share(idle, idle+s.Time[Program]+s.Time[Syscall]) >= 0.2 {
		idlest.Share = share(idle, s.capacity())
		return idlest, true
	}
	// Each wait stands for many spins, so these need be far fewer than costly asks.
	often := total >= many/5 && time.Duration(total)*500*time.Microsecond >= s.Time[Program]
	spinning := total >= 10 && s.LockSamples >= 2 && 3*s.LockSamples >= s.Samples
	return busiest, s.Quiet() < 0.5 && (often || spinning)
}

// backlog looks for work that queued on a channel while processors were spare,
// because those who take from it were never free.
func (s *Summary) backlog() (best Pattern, ok bool) {
	for _, w := range s.Waits {
		for _, h := range w.Handoffs {
			spare := share(w.Spare, s.capacity())
			if h.Sends < 4 || 2*h.Sends < h.Count || w.Via != "" || spare <= best.Share {
				continue
			}
			takers := h.Waker
			p := Pattern{Kind: ChannelLimits, Place: w.Place, Group: takers, Wait: w, Count: h.Count, Share: spare}
			switch {
			case takers == h.Waiter: // the channel is a semaphore
			case takers.starved():
				continue
			case takers.Peak >= h.Waiter.Peak && takers.Created != Place{}:
				p.Kind, p.Place = FewWorkers, takers.Created
			}
			best = p
		}
	}
	return best, best.Share >= 0.15
}

// chatter looks for goroutines that hand each other so little at a time that they
// are forever being parked and woken.
func (s *Summary) chatter() (best Pattern, ok bool) {
	total := 0
	for _, w := range s.Waits {
		if !w.Reason.channel() || w.Via != "" {
			continue
		}
		n := 0
		for _, h := range w.Handoffs {
			// A tiny goroutine's one wait is part of its own pattern.
			if h.Count > 2*h.Waiter.Brief && h.Count > 2*h.Waker.Brief {
				n += h.Count
			}
		}
		total += n
		if n > best.Count {
			best = Pattern{Kind: ChannelLimits, Place: w.Place, Group: w.Handoffs[0].Waiter, Wait: w, Count: n}
		}
	}
	return best, s.costly(total)
}

// serial looks for a busy program that mostly had just one goroutine to run.
func (s *Summary) serial() (p Pattern, ok bool) {
	if s.Procs < 2 {
		return p, false
	}
	p = Pattern{Kind: Serial}
	var alone time.Duration
	for _, g := range s.Groups {
		if g.paced() {
			continue
		}
		alone += g.Alone
		if p.Group == nil || g.Alone > p.Group.Alone {
			p.Group = g
		}
	}
	if p.Group == nil || s.Quiet() > 0.25 {
		return p, false
	}
	// On a busy machine, goroutines with next to nothing to do wait long for a
	// core, and so seem to keep the one that does the work company.
	if g := p.Group; g.Peak == 1 {
		others := s.Time[Program] + s.Time[Syscall] - g.Running
		alone = max(alone, g.Running-others)
	}
	p.Share = min(share(alone, s.Duration), 1)
	if p.Share < 0.5 {
		return p, false
	}
	p.Place = cmp.Or(p.Group.Hot, p.Group.Start)
	return p, true
}

// fewWorkers looks for a busy program that ran in parallel, but mostly on no more
// than three quarters of its processors.
func (s *Summary) fewWorkers() (p Pattern, ok bool) {
	if len(s.Groups) == 0 || s.Groups[0].paced() || s.Quiet() > 0.25 {
		return p, false
	}
	var short, spare time.Duration
	for n := 1; 4*n <= 3*s.Procs; n++ {
		short += s.Demand[n]
		spare += s.Demand[n] * time.Duration(s.Procs-n)
	}
	g := s.Groups[0]
	p = Pattern{Kind: FewWorkers, Place: cmp.Or(g.Created, g.Start), Group: g, Share: share(spare, s.capacity())}
	return p, g.Peak < s.Procs && share(short, s.Duration) >= 0.6 && !g.starved()
}

func (g *Group) life() time.Duration { return g.Running + g.Ready + g.Peers + g.External }

// starved reports whether the group often waits for other goroutines, and so is not what holds them up.
func (g *Group) starved() bool { return share(g.Peers, g.life()-g.Ready) > 0.35 }

// paced reports whether the outside world sets the group's pace, as it does a server's.
func (g *Group) paced() bool { return share(g.External, g.life()) >= 0.25 }
