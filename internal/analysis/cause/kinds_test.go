package cause

import (
	"slices"
	"strings"
	"testing"

	"github.com/tare/tare/internal/analysis/compiler"
	"github.com/tare/tare/internal/analysis/profdiff"
)

func TestCollectorCauses(t *testing.T) {
	const more = "makes more work for the garbage collector"
	cpu := func(base, head float64) [2]costs {
		return [2]costs{{"Parse": 100, gcFunction: base}, {"Parse": 100, gcFunction: head}}
	}
	forced := [2]string{"func Parse() {\nwork()\n}", "func Parse() {\nwork()\nruntime.GC()\n}"}
	larger := [2]string{"func Parse() { leaf(1) }", "func Parse() { leaf(9) }"}
	same := [2]string{larger[Base], larger[Base]}

	t.Run("forced", func(t *testing.T) {
		checkCauses(t, evidenceOf(t, forced, profiles{profdiff.CPU: cpu(10, 60)}),
			"gc worse edit.go:4 m.Parse "+more+": it calls runtime.GC")
	})
	t.Run("no longer forced", func(t *testing.T) {
		checkCauses(t, evidenceOf(t, swapped(forced), profiles{profdiff.CPU: cpu(60, 10)}),
			"gc better edit.go:4 m.Parse makes less work for the garbage collector: in base it calls runtime.GC")
	})
	t.Run("after the allocation behind it", func(t *testing.T) {
		bytes := [2]costs{{"Parse leaf": 100}, {"Parse leaf": 900}}
		checkCauses(t, evidenceOf(t, larger, profiles{profdiff.CPU: cpu(10, 60), profdiff.Bytes: bytes}),
			"alloc worse edit.go:2 m.Parse allocates more, in m.leaf",
			"gc worse edit.go:2 m.Parse "+more+", through what it allocates")
	})
	t.Run("at the only edit", func(t *testing.T) {
		checkCauses(t, evidenceOf(t, larger, profiles{profdiff.CPU: cpu(10, 60)}),
			"gc worse edit.go:2 m.Parse "+more+", although about as much is allocated")
	})
	t.Run("nothing differs", func(t *testing.T) {
		checkCauses(t, evidenceOf(t, same, profiles{profdiff.CPU: cpu(10, 60)}))
	})
	t.Run("a small change needs the count of cycles", func(t *testing.T) {
		e := evidenceOf(t, larger, profiles{profdiff.CPU: cpu(50, 60)})
		checkCauses(t, timed(e, [2]timing{{150, 150, 10}, {160, 160, 11}}))
		checkCauses(t, timed(e, [2]timing{{150, 150, 10}, {160, 160, 20}}), "gc worse edit.go:2 m.Parse "+more)
	})
	t.Run("one revision", func(t *testing.T) {
		all := profiles{profdiff.CPU: cpu(0, 60), profdiff.Bytes: {Head: {"Parse leaf": 900}}}
		checkCauses(t, evidenceOf(t, [2]string{Head: larger[Head]}, all),
			"cpu  edit.go:2 m.Parse spends time in its own code",
			"alloc  lib.go:5 m.leaf makes a new buffer",
			"gc  lib.go:5 m.leaf makes the most garbage")
	})
}

func TestBlockingCauses(t *testing.T) {
	const lock, unlock = " sync.(*Mutex).Lock", " sync.(*Mutex).Unlock"
	locked := [2]string{"func Parse() {\nwork()\nmu.Lock()\nmu.Unlock()\n}", "func Parse() {\nmu.Lock()\nwork()\nmu.Unlock()\n}"}
	cpu := [2]costs{{"Parse": 1}, {"Parse": 1}}
	slowed := [2]timing{{wall: 2, cpu: 1}, {wall: 6, cpu: 1}}

	t.Run("both ends of a lock are one cause", func(t *testing.T) {
		e := timed(evidenceOf(t, locked, profiles{
			profdiff.CPU:   cpu,
			profdiff.Block: {{"Parse+2" + lock: 1}, {"Parse+1" + lock: 5}},
			profdiff.Mutex: {{"Parse+3" + unlock: 1}, {"Parse+3" + unlock: 4}},
		}), slowed)
		checkCauses(t, e, "blocking worse edit.go:3 m.Parse waits longer")
		want := []Cost{{Metric: profdiff.Block, Base: 1, Head: 5}, {Metric: profdiff.Mutex, Base: 1, Head: 4}}
		if c := causesOf(e)[0]; c.Code != "lock" || !slices.Equal(c.Costs, want) {
			t.Errorf("it has the pattern %q and the costs %v", c.Code, c.Costs)
		}
	})
	t.Run("a sleep removed", func(t *testing.T) {
		versions := [2]string{"func Parse() {\nwork()\ntime.Sleep(d)\n}", "func Parse() {\nwork()\n}"}
		e := evidenceOf(t, versions, profiles{profdiff.CPU: cpu, profdiff.Asleep: {{"Parse+2 time.Sleep": 4}, {}}})
		checkCauses(t, timed(e, swapped(slowed)), "blocking better edit.go:4 m.Parse waits less: in base it sleeps")
	})
	t.Run("an edit elsewhere comes first", func(t *testing.T) {
		versions := [2]string{"func size() int { return 256 }", "func size() int { return 0 }"}
		e := evidenceOf(t, versions, profiles{
			profdiff.CPU:   {{"Other": 1}, {"Other": 1}},
			profdiff.Block: {{"Other runtime.chansend1": 1}, {"Other runtime.chansend1": 5}},
		})
		checkCauses(t, timed(e, slowed), "blocking worse edit.go:2 m.size was edited", "blocking worse lib.go:3 m.Other waits longer")
	})
	for name, c := range map[string]struct {
		waits   [2]costs
		timings [2]timing
	}{
		"the operation got faster":            {[2]costs{{"Parse" + lock: 1}, {"Parse" + lock: 5}}, swapped(slowed)},
		"the wait is short":                   {[2]costs{{"Parse" + lock: 0.01}, {"Parse" + lock: 0.05}}, slowed},
		"package testing is waiting":          {[2]costs{{"Parse testing.run" + lock: 1}, {"Parse testing.run" + lock: 5}}, slowed},
		"unedited code waits a little longer": {[2]costs{{"Other" + lock: 2}, {"Other" + lock: 3.5}}, slowed},
	} {
		t.Run("none if "+name, func(t *testing.T) {
			checkCauses(t, timed(evidenceOf(t, locked, profiles{profdiff.CPU: cpu, profdiff.Block: c.waits}), c.timings))
		})
	}
}

func TestBoundsCauses(t *testing.T) {
	const loop = "for i := range a {\nsum += a[i] * b[i]\n}\nlast = b[n]\n}"
	unhinted := [2]string{"func Parse() {\nb = b[:len(a)]\n" + loop, "func Parse() {\n" + loop}
	// checked returns evidence in which each side has a bounds check at each of some frames.
	checked := func(versions [2]string, cpu [2]costs, checks [2]string) *Evidence {
		e := evidenceOf(t, versions, profiles{profdiff.CPU: cpu})
		for side, frames := range checks {
			// The compiler says of every function whether it can be inlined.
			start := frameOf(e.Code[side], "Parse").Position
			inlinable := compiler.Decision{Kind: compiler.Inlinable, Position: start, Origin: start}
			e.Decisions[side] = compiler.Log{inlinable}
			for column, word := range strings.Fields(frames) {
				at := frameOf(e.Code[side], word).Position
				check := compiler.Decision{Kind: compiler.Bounds, Position: at, Origin: at, Column: column}
				e.Decisions[side] = append(e.Decisions[side], check)
			}
		}
		return e
	}
	slowed := [2]costs{{"Parse+3": 100}, {"Parse+2": 150}}
	const slower = "cpu worse edit.go:4 m.Parse takes more time"

	t.Run("gained", func(t *testing.T) {
		e := checked(unhinted, slowed, [2]string{"", "Parse+2 Parse+2"})
		checkCauses(t, e, "bounds worse edit.go:4 m.Parse has gained 2 bounds checks on hot lines", slower)
		if causes := causesOf(e); causes[0].Share != 1 || causes[1].Share != 0 {
			t.Errorf("the shares are %v and %v", causes[0].Share, causes[1].Share)
		}
	})
	t.Run("lost", func(t *testing.T) {
		checkCauses(t, checked(swapped(unhinted), swapped(slowed), [2]string{"Parse+2", ""}),
			"bounds better edit.go:5 m.Parse has lost 1 bounds check on hot lines", "cpu better edit.go:5 m.Parse takes less time")
	})
	t.Run("with no change in time", func(t *testing.T) {
		checkCauses(t, checked(unhinted, [2]costs{{"Parse+3": 100}, {"Parse+2": 101}}, [2]string{"", "Parse+2"}),
			"bounds worse edit.go:4 m.Parse has gained 1 bounds check")
	})
	t.Run("none on a line that only moved", func(t *testing.T) {
		checkCauses(t, checked(unhinted, slowed, [2]string{"Parse+3", "Parse+2"}), slower)
	})
	t.Run("none on a cold line", func(t *testing.T) {
		checkCauses(t, checked(unhinted, slowed, [2]string{"", "Parse+4"}), slower)
	})
	t.Run("none if the function got faster", func(t *testing.T) {
		checkCauses(t, checked(unhinted, [2]costs{{"Parse+3": 150}, {"Parse+2": 100}}, [2]string{"", "Parse+2"}),
			"cpu better edit.go:4 m.Parse takes less time")
	})
}
