package cause

import (
	"math"
	"strings"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/analysis/remedy"
	"github.com/tare/tare/internal/result/metric"
)

// This file says what more evidence would be worth its time, for whoever gathers it.

// leastWait, of an operation's time, keeps waits that are too short to explain it from being pursued.
const leastWait = 0.02

// Settled reports whether more CPU profiles of two sides would be unlikely to change the causes.
func (e *Evidence) Settled() bool { return e.Focused().attribute().settled() }

func (a *attribution) settled() bool {
	const (
		widestMargin = 0.5 // of a change; keeps one that is barely beyond noise from ending the rounds
		leastDoubt   = 0.3 // of the whole change; keeps a doubt that is small beside that from prolonging them
	)
	for name, t := range a.times {
		margin, change := t.Change.Margin(alpha), math.Abs(t.Change.Value)
		switch {
		case margin <= widestMargin*change || change+margin <= leastShare*a.cpuTime:
		case t.codeChanged() || a.ConditionsDiffer && name != elsewhere:
			if a.share(change+margin) > leastDoubt && a.share(-change-margin) > leastDoubt {
				return false
			}
		case a.largeForSameCode(t):
			return false
		}
	}
	return a.doubtfulEdits() == 0
}

// ApparentChange scores, from one short round, how likely a subject is to have changed
// and by how much. It is zero if nothing suggests that it did.
func (e *Evidence) ApparentChange() float64 {
	const (
		// These guard against what the runtime and the profiler allocate during so short a round.
		leastBytes, leastAllocs = 4, 0.25 // for each operation
		leastMemoryChange       = 0.02

		leastTimeChange = 0.25 // guards against the noise of one sample, where only the clock shows a change

		// These keep the noise in one sample's time from outranking what is exact.
		changedCodeScore = 0.3
		memoryScore      = 0.1

		indirectWeight = 0.5 // keeps a change in memory, or on the clock alone, from ranking above one in changed code
	)
	change := func(unit string, floor float64) float64 {
		d, _ := e.Total(unit)
		if math.Abs(d.Head-d.Base) <= floor {
			return 0
		}
		return math.Abs(d.Head-d.Base) / max(d.Base, d.Head)
	}
	score := changedCodeScore * e.Focused().attribute().changedCodeShare()
	if memory := max(change(metric.Bytes, leastBytes), change(metric.Allocs, leastAllocs)); memory > leastMemoryChange {
		score += memoryScore + indirectWeight*memory
	}
	if e.benchmarkEdited && !e.grafted || e.ConditionsDiffer {
		score += changedCodeScore
	}
	time := change(metric.Time, 0)
	switch {
	case score > 0:
		return score + time
	case time > leastTimeChange && e.Edited():
		return indirectWeight * time // a change in waiting leaves no trace in a CPU profile
	}
	return 0
}

// WaitsMatter reports whether the user's code waits for long in a metric.
func (e *Evidence) WaitsMatter(m profdiff.Metric) bool {
	wall, _ := e.Total(metric.Time)
	return larger(e.Profiles[m].Sum(e.ownWait)) >= leastWait*max(wall.Base, wall.Head)
}

// CPUBound reports whether CPU time accounts for all the time, or all the change in it,
// and none of that went on waiting. Profiles of waits would then show nothing.
func (e *Evidence) CPUBound() bool {
	// These keep a subject that waits, or whose change may be in waiting, from passing for one that does not.
	const (
		leastBusy         = 0.9  // of the time on the clock
		leastFactor       = 1.5  // between the sides' CPU times
		leastOfWallFactor = 0.8  // as a part of that between their times on the clock
		mostSynchronising = 0.01 // of the CPU time
	)
	wall, _ := e.Total(metric.Time)
	cpu, _ := e.Total(metric.CPUTime)
	busy := cpu.Base >= leastBusy*wall.Base && cpu.Head >= leastBusy*wall.Head
	explained := e.Compared() && slower(cpu) == slower(wall) && cpu.Factor() >= max(leastOfWallFactor*wall.Factor(), leastFactor)
	synchronising := e.Profiles[profdiff.CPU].Sum(func(_ int, s profdiff.Stack) bool { return remedy.Synchronises(s) })
	return (busy || explained) && larger(synchronising) < mostSynchronising*e.size(profdiff.CPU)
}

// MaySleep reports whether some of the time is not the CPU's, so that a trace may show where it went.
func (e *Evidence) MaySleep() bool {
	const busy = 0.95 // of the time on the clock; keeps a little preemption from passing for sleep
	wall, _ := e.Total(metric.Time)
	cpu, _ := e.Total(metric.CPUTime)
	return cpu.Base < busy*wall.Base || cpu.Head < busy*wall.Head
}

// NeedsDecisions reports whether the compiler's decisions could explain anything.
func (e *Evidence) NeedsDecisions() bool {
	if !e.Compared() {
		return e.size(profdiff.Bytes) >= metric.Of(metric.Bytes).Floor
	}
	a := e.Focused().attribute()
	return a.changedCodeShare() > 0 || a.allocationChange(profdiff.Objects, metric.Allocs).sum > 0
}

// Packages returns the import paths of the user's packages that ran or were edited, with repeats.
func (e *Evidence) Packages() (importPaths []string) {
	add := func(side int, file string) {
		importPaths = append(importPaths, strings.TrimSuffix(e.Code[side].packages[file], "_test"))
	}
	e.eachOwnFrame([]profdiff.Metric{profdiff.CPU, profdiff.Bytes}, func(side int, _ profdiff.Frame, p *place) { add(side, p.File) })
	for _, versions := range e.edits.decls {
		for side, decl := range versions {
			if decl != nil {
				add(side, decl.File.Path)
			}
		}
	}
	return importPaths
}
