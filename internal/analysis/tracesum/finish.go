package tracesum

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// finish closes whatever is still open, and returns the summary.
func (m *machine) finish() *Summary {
	for _, g := range m.goroutines {
		m.release(g.proc)
		m.settle(g, nil)
		m.leave(g, false)
		if g.wait != nil {
			g.wait.Unfinished++
			g.wait.Time += m.now - g.entered
		}
	}

	s := m.summary
	s.Duration, s.Procs = m.now, slices.Index(m.inForce, slices.Max(m.inForce))
	s.Demand = append(s.Demand[:s.Procs], s.Duration)
	for _, d := range s.Demand[:s.Procs] {
		s.Demand[s.Procs] -= d
	}
	s.Delay, s.Syscalls, s.Pauses = m.delay.spread(), m.syscalls.spread(), m.pauses.spread()
	s.Time[Idle] = m.totals.idle
	s.Timeline.trim(s.Duration)

	for _, g := range m.groups {
		// A benchmark that never stopped within its own code looks like the harness, but for its time.
		if g.activity != Program || g.harness && g.Running <= s.Time[Program]/10 {
			continue
		}
		g.Hot = g.hottest()
		if g.harness {
			g.Start = Place{Function: "a test or benchmark"}
		}
		s.Groups = append(s.Groups, &g.Group)
	}
	slices.SortFunc(s.Groups, func(a, b *Group) int {
		return cmp.Or(cmp.Compare(b.Running, a.Running), comparePlaces(a.Start, b.Start), comparePlaces(a.Created, b.Created))
	})

	for _, w := range m.waits {
		w.Handoffs = slices.SortedFunc(maps.Values(w.handoffs), func(a, b *Handoff) int { return cmp.Compare(b.Time, a.Time) })
		s.Waits = append(s.Waits, &w.Wait)
	}
	slices.SortFunc(s.Waits, func(a, b *Wait) int {
		return cmp.Or(cmp.Compare(min(b.Count, 1), min(a.Count, 1)), cmp.Compare(b.Time, a.Time), comparePlaces(a.Place, b.Place), strings.Compare(a.Via, b.Via))
	})
	return &s
}
