package workspace

import (
	"context"
	"strings"
	"time"

	"github.com/tare/tare/internal/workspace/layout"
)

// CanRelink reports whether every side of a suite can be linked in other layouts, and warns of any that cannot.
func (w *Workspace) CanRelink(s *Suite) bool {
	const effect = "code layout is not covered: moving a function can change its speed by several percent, " +
		"and the intervals leave that out"
	all := true
	for _, p := range s.Built() {
		all = all && p.Binary.Link != nil
		switch {
		case p.Binary.Link != nil:
		case p.Side.prebuilt != "":
			w.Run.Warn("one-layout", "with prebuilt binaries, "+effect,
				"compare revisions or builds, which tare can link in many layouts")
		default:
			w.Run.Warn("one-layout", "with "+p.Binary.GoVersion+", "+effect, "build with Go 1.23 or later")
		}
	}
	return all
}

// MatchLayouts makes Relink give each function of a suite the same address on every side, where it can.
// The suite must be one that CanRelink. Patience and memory are as in layout.Match.
func (w *Workspace) MatchLayouts(s *Suite, patience int, memory uint64) {
	m := &layout.Match{Cache: w.Cache, Patience: patience, Memory: memory}
	m.Building = func(version string) { w.Progress.Status("building a linker, once for " + version) }
	m.Failed = func(err error) {
		reason, _, _ := strings.Cut(err.Error(), "\n")
		w.Run.Warn("layouts-unmatched",
			"the sides' layouts could not be matched, so verdicts take longer; Go's linker could not be adapted: "+reason,
			"upgrade tare if this Go is newer than it, and make sure that GOROOT has src/cmd")
	}
	for _, p := range s.Built() {
		m.Binaries, p.match = append(m.Binaries, p.Binary), m
	}
}

// LayoutCost returns about how long it takes to link a suite's sides in one more layout, and
// once to build a linker that matches those.
func (w *Workspace) LayoutCost(s *Suite) (each, once time.Duration) {
	built := s.Built()
	for _, p := range built {
		if p.Binary.Link == nil {
			return 0, 0
		}
		each = max(each, layout.LinkTime(p.Binary))
		if p.Binary.Hash != built[0].Binary.Hash {
			once = max(once, layout.LinkerTime(p.Binary, w.Cache))
		}
	}
	return each, once
}

// Relink returns the path of a part's binary in the layout of a seed. That of seed 0 is as built.
func (w *Workspace) Relink(ctx context.Context, p *Part, seed int) (string, error) {
	switch {
	case seed == 0:
		return p.Binary.Path, nil
	case p.match != nil:
		return p.match.Layout(ctx, p.Binary, seed)
	}
	return layout.Shuffle(ctx, p.Binary, seed, false, w.Cache)
}

// RelinkAligned is Relink without matching, and with each function on a cache line if the linker can do that.
func (w *Workspace) RelinkAligned(ctx context.Context, p *Part, seed int) (string, error) {
	return layout.Shuffle(ctx, p.Binary, seed, p.Binary.Link.CanAlign, w.Cache)
}

// DropLayouts ends the suite's linkers, and frees the disk that its layouts so far take.
func (s *Suite) DropLayouts() {
	for _, p := range s.Built() {
		p.match.Close()
		layout.Drop(p.Binary)
	}
}
