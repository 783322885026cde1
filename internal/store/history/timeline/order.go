package timeline

import (
	"cmp"
	"slices"

	"github.com/tare/tare/internal/store/history"
)

// arrange returns the history's commits in order, and a function that gives the
// index of one on the main line, or else -1.
func arrange(h *history.History, opts Options) ([]*Commit, func(hash string) int) {
	commits, byHash := collect(h)
	before := previous(opts.Mainline, byHash)

	// Depth is immune to wrong clocks and to commits of the same second, but a
	// shallow clone cannot give it.
	deep := !slices.ContainsFunc(commits, func(c *Commit) bool { return c.Depth == 0 })
	slices.SortStableFunc(commits, func(a, b *Commit) int {
		if deep {
			return cmp.Or(a.Depth-b.Depth, a.Time.Compare(b.Time))
		}
		return a.Time.Compare(b.Time)
	})
	var ordered []*Commit
	placed := make(map[*Commit]bool)
	var place func(*Commit)
	place = func(c *Commit) {
		if c == nil || placed[c] {
			return
		}
		placed[c] = true
		place(before[c])
		for _, parent := range c.Parents {
			place(byHash[parent])
		}
		ordered = append(ordered, c)
	}
	for _, c := range commits {
		place(c)
	}
	setAside(ordered, byHash, opts)

	if opts.Last > 0 {
		ordered = ordered[max(len(ordered)-opts.Last, 0):]
	}
	indexes := make(map[string]int)
	for i, c := range ordered {
		if !c.Aside {
			indexes[c.Hash] = i + 1
		}
	}
	return ordered, func(hash string) int { return indexes[hash] - 1 }
}

// collect returns the commits in the order in which they were first measured.
func collect(h *history.History) (commits []*Commit, byHash map[string]*Commit) {
	byHash = make(map[string]*Commit)
	find := func(stored history.Commit) *Commit {
		c := byHash[stored.Hash]
		switch {
		case c == nil:
			c = &Commit{Commit: stored}
			commits, byHash[stored.Hash] = append(commits, c), c
		case stored.Depth > c.Depth || len(stored.Parents) > len(c.Parents):
			c.Commit = stored // a clone that knew more wrote this one
		}
		return c
	}
	for _, e := range h.Entries {
		if e.Reference != nil {
			find(*e.Reference)
		}
		c := find(e.Commit)
		c.Entries = append(c.Entries, e)
		if e.Note != "" {
			c.Notes = append(c.Notes, &history.Note{Written: e.Started, Commit: e.Commit, Run: e.Run, Text: e.Note})
		}
	}
	for _, n := range h.Notes {
		c := find(n.Commit)
		c.Notes = append(c.Notes, n)
	}
	return commits, byHash
}

// previous gives each commit on the line the nearest one before it.
func previous(line []string, byHash map[string]*Commit) map[*Commit]*Commit {
	before := make(map[*Commit]*Commit)
	var last *Commit
	for _, hash := range line {
		if c := byHash[hash]; c != nil {
			before[c], last = last, c
		}
	}
	return before
}

// setAside marks the commits that are known to be off the main line. A line that
// has none of them is that of some other project, and says nothing.
func setAside(ordered []*Commit, byHash map[string]*Commit, opts Options) {
	on := make(map[*Commit]bool)
	var oldest *Commit
	for _, hash := range slices.Backward(opts.Mainline) {
		if c := byHash[hash]; c != nil {
			on[c], oldest = true, c
		}
	}
	if oldest == nil {
		return
	}
	// The stored parents carry a shallow clone's line on, as far as the first gap.
	// Whatever comes before that may be on it.
	for opts.Shallow && len(oldest.Parents) > 0 && byHash[oldest.Parents[0]] != nil && !on[byHash[oldest.Parents[0]]] {
		oldest = byHash[oldest.Parents[0]]
		on[oldest] = true
	}
	known := !opts.Shallow
	for _, c := range ordered {
		known = known || c == oldest
		c.Aside = known && !on[c]
	}
}
