package cause

import (
	"strings"
	"testing"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// counted gives e three rounds with the counts of each side, which vary by a hair.
func counted(e *Evidence, counts map[string][2]float64) *Evidence {
	for side := range e.CPUSamples {
		for round := range 3 {
			e.CPUSamples[side] = append(e.CPUSamples[side], &result.Sample{N: 1})
			s := &result.Sample{N: 1}
			for unit, sides := range counts {
				s.SetCount(unit, sides[side]*(1+0.001*float64((round+side)%3)), 0.1)
			}
			e.AddCounts(side, round, s)
		}
	}
	return e
}

func TestProcessorCauses(t *testing.T) {
	edit := [2]string{"func Parse() { leaf(1) }", "func Parse() { leaf(9) }"}
	cpu := [2]costs{{"Parse": 100, "Other": 500}, {"Parse": 200, "Other": 500}}
	const slower, at = "cpu worse edit.go:2 m.Parse takes more time", "cpu worse edit.go:2 m.Parse "
	for name, c := range map[string]struct {
		instructions, cycles, cache, branch [2]float64
		want                                []string
	}{
		"cache":    {[2]float64{1e4, 1e4}, [2]float64{6e3, 7e3}, [2]float64{1, 9}, [2]float64{5, 5}, []string{at + "runs the same number of instructions, with more cache misses"}},
		"branch":   {[2]float64{1e4, 1e4}, [2]float64{6e3, 7e3}, [2]float64{9, 1}, [2]float64{5, 60}, []string{at + "runs the same number of instructions, with more branch misses"}},
		"work":     {[2]float64{1e4, 12e3}, [2]float64{6e3, 7e3}, [2]float64{1, 1}, [2]float64{5, 5}, []string{at + "runs more instructions"}},
		"a trade":  {[2]float64{1e4, 8e3}, [2]float64{6e3, 7e3}, [2]float64{1, 9}, [2]float64{5, 5}, []string{at + "runs fewer instructions, but with more cache misses"}},
		"too few":  {[2]float64{1e4, 1e4}, [2]float64{6e3, 7e3}, [2]float64{0.2, 0.6}, [2]float64{1, 4}, nil},
		"harmless": {[2]float64{1e4, 1e4}, [2]float64{6e3, 6e3}, [2]float64{1, 9}, [2]float64{5, 60}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			checkCauses(t, counted(evidenceOf(t, edit, profiles{profdiff.CPU: cpu}), map[string][2]float64{
				metric.Instructions: c.instructions, metric.Cycles: c.cycles, metric.CacheMisses: c.cache, metric.BranchMisses: c.branch,
			}), append([]string{slower}, c.want...)...)
		})
	}

	stalls := map[string][2]float64{metric.Instructions: {1e4, 1e4}, metric.Cycles: {7e3, 6e3}, metric.CacheMisses: {9, 1}}
	t.Run("in code that did not change", func(t *testing.T) {
		e := counted(evidenceOf(t, edit, profiles{profdiff.CPU: {{"Other": 600}, {"Other": 500}}}), stalls)
		checkCauses(t, e, "cpu better lib.go:3 m.Other runs the same number of instructions, with fewer cache misses")
		var s Subject
		e.Explain(&s)
		if strings.Contains(strings.Join(s.Remarks, " "), "No cause") {
			t.Errorf("the remarks are %q", s.Remarks)
		}
	})
	t.Run("in no function", func(t *testing.T) {
		checkCauses(t, counted(evidenceOf(t, edit, profiles{profdiff.CPU: {{"Other": 500}, {"Other": 500}}}), stalls))
	})
}

func TestWritesAreBlamedOnWhoMakesThem(t *testing.T) {
	edit := [2]string{"func Parse() { a() }\nfunc Save() { a() }", "func Parse() { b() }\nfunc Save() { b() }"}
	cpu := [2]costs{{"Parse": 100, "Save syscall.write": 10}, {"Parse": 400, "Save syscall.write": 110}}
	e := counted(evidenceOf(t, edit, profiles{profdiff.CPU: cpu}), map[string][2]float64{metric.Writes: {1, 11}, metric.Reads: {0.01, 0.05}})
	checkCauses(t, e, "cpu worse edit.go:2 m.Parse takes more time", "cpu worse edit.go:3 m.Save takes more time",
		"cpu worse edit.go:3 m.Save makes more system calls to write")
}

func TestSwitchesThatFollowTheTimeAreNoCause(t *testing.T) {
	edit := [2]string{"func Parse() { a() }", "func Parse() { b() }"}
	switching := func(head float64) *Evidence {
		e := evidenceOf(t, edit, profiles{profdiff.CPU: {{"Parse": 100}, {"Parse": 150}}})
		return counted(e, map[string][2]float64{metric.Switches: {200, head}})
	}
	const slower = "cpu worse edit.go:2 m.Parse takes more time"
	checkCauses(t, switching(300), slower)
	checkCauses(t, switching(3000), slower, "blocking worse edit.go:2 m.Parse causes more context switches")
}
