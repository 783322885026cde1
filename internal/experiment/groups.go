package experiment

import (
	"os"
	"runtime"
	"time"

	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/measure"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/benchname"
	"github.com/tare/tare/internal/sys/host"
)

// groups divides a suite's benchmarks into those that share processes. Each
// function gets its own, so that it inherits nothing from another, unless
// starting one is slow. Groups stay small, so that a run that is cut short has
// finished some, unless their common set-up is slow.
func (j *job) groups(s *suite, canPin bool) []measure.Group {
	if len(s.benchmarks) == 0 {
		return nil
	}
	var template measure.Group
	if j.programs() {
		template = j.programGroup(s)
	} else {
		template = j.group(s, canPin)
	}
	fewest := 8
	if j.Sides.Single {
		fewest = 32 // sizes that are fitted to one curve should meet the machine alike
	}
	var groups []measure.Group
	var previous string
	for _, b := range s.benchmarks {
		if b.End != result.Cut {
			continue
		}
		function := benchname.Function(b.Name)
		var startup, setup time.Duration
		for _, p := range s.parts {
			if p != nil {
				startup = max(startup, p.listing.Startup)
				setup = max(setup, p.listing.Setup[benchname.Function(p.leaves[b].Name)])
			}
		}
		most := max(fewest, int((startup+setup)/(20*time.Millisecond)))
		if len(groups) == 0 || function != previous && startup < 100*time.Millisecond || len(groups[len(groups)-1].Benchmarks) >= most {
			groups = append(groups, template)
		}
		g := &groups[len(groups)-1]
		g.Benchmarks, previous = append(g.Benchmarks, b), function
	}
	return groups
}

// batches divides groups into those that advance together. A batch is large enough
// to keep the lanes busy, and small enough that a run that is cut short has
// finished some benchmarks.
func (j *job) batches(groups []measure.Group, lanes int) (batches [][]measure.Group) {
	most := 6 * max(lanes, 1)
	if j.MaxTime > 0 {
		most = max(lanes, 1)
	}
	size := most
	for _, g := range groups {
		if size >= most {
			batches, size = append(batches, nil), 0
		}
		batches[len(batches)-1] = append(batches[len(batches)-1], g)
		size += len(g.Benchmarks)
	}
	return batches
}

// group returns what all the groups of a suite have in common.
func (j *job) group(s *suite, canPin bool) measure.Group {
	g := measure.Group{Subjects: make([]measure.Subject, len(s.parts))}
	g.Listed, g.Conflict = s.listedOn, s.conflict
	g.Layouts = j.matchLayouts(s)
	var memory uint64
	for _, p := range s.parts {
		if p == nil || p.binary == nil {
			continue
		}
		if !p.binary.Hooked {
			g.NoSharing, g.Exclusive, g.Plain = "it runs on the binary as built", true, true
			g.Batched = g.Batched || p.binary.Parallel
		}
		memory += p.listing.PeakMemory
	}
	primers := s.primers()
	for i, p := range s.parts {
		if p != nil && p.binary != nil {
			g.Subjects[i] = subject{part: p, suite: s, ws: j.ws, primers: primers, defaultProcs: len(j.Selection.CPU) == 0, thorough: j.Sides.Single}
		}
	}
	switch {
	case g.NoSharing != "":
	case memory > host.FreeMemory(os.DirFS("/"))/2:
		// Half, since listing ran one iteration, and a heap doubles between collections.
		g.NoSharing, g.Exclusive = "the sides do not fit in memory together", true
	case runtime.GOOS == "windows":
		// A process can be neither frozen there, nor asked which ports it holds.
		g.NoSharing, g.Exclusive = "sharing a core needs Linux", true
	case !canPin:
		g.NoSharing = "sharing a core needs Linux"
	}
	return g
}

// matchLayouts readies a suite's layouts, and reports whether it has more than one.
func (j *job) matchLayouts(s *suite) bool {
	if !j.Method.Relinks() || !j.ws.CanRelink(s.Suite) {
		return false
	}
	memory := host.FreeMemory(os.DirFS("/")) / 4
	for _, p := range s.parts {
		if p != nil {
			memory -= min(memory, p.listing.PeakMemory)
		}
	}
	j.ws.MatchLayouts(s.Suite, stats.FirstLook, memory)
	return true
}

// primers returns the sub-benchmarks that are run once even when they are not
// being measured, in case a later sibling reads what they wrote, as Decode may
// read Encode's output. Such siblings are written out by hand, so large tables
// are left out, as is whatever is slow on any side.
func (s *suite) primers() map[string]bool {
	const fewSiblings, quick = 12, 50 * time.Millisecond
	primers := make(map[string]bool)
	for _, p := range s.parts {
		if p == nil {
			continue
		}
		children := childrenOf(p.listing.Leaves)
		for _, leaf := range p.listing.Leaves {
			siblings := len(children[benchname.Parent(leaf.Name)])
			fit, seen := primers[leaf.Name]
			primers[leaf.Name] = (fit || !seen) && siblings > 1 && siblings <= fewSiblings && leaf.Cost < quick && leaf.Outcome.State == result.Runs
		}
	}
	return primers
}
