package shard

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tare/tare/internal/result"
)

func benchmarks(names ...string) (all []*result.Benchmark) {
	for _, name := range names {
		all = append(all, &result.Benchmark{Package: "m", Name: name, Procs: 2})
	}
	return all
}

func names(all []*result.Benchmark) (list []string) {
	for _, b := range all {
		list = append(list, b.Name)
	}
	return list
}

func split(all []*result.Benchmark, count int, costs *result.Run, families bool) (parts []Part) {
	for index := 1; index <= count; index++ {
		run := &result.Run{Sides: []result.Side{{Commit: "a"}, {Commit: "b"}}, Rules: result.Rules{Family: len(all)}}
		run.Benchmarks, run.Shard = Spec{index, count, costs}.Choose(all, families, "")
		parts = append(parts, Part{fmt.Sprint("part", index), run})
	}
	return parts
}

func TestShardsAreBalancedAndMakeTheWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all := benchmarks(rapid.SliceOfNDistinct(rapid.StringMatching(`[A-Z][a-z]{0,3}`), 0, 60, rapid.ID).Draw(t, "names")...)
		var dearest float64
		for _, b := range all {
			b.Seconds = rapid.Float64Range(0, 60).Draw(t, "seconds")
			dearest = max(dearest, b.Seconds)
		}
		count, costs := rapid.IntRange(1, 8).Draw(t, "count"), &result.Run{Benchmarks: all}
		parts := split(all, count, costs, false)

		var loads []float64
		for i, other := range split(rapid.Permutation(all).Draw(t, "order"), count, costs, false) {
			own := parts[i].Run
			if other.Run.Shard.Plan != own.Shard.Plan || !slices.Equal(slices.Sorted(slices.Values(names(other.Run.Benchmarks))), slices.Sorted(slices.Values(names(own.Benchmarks)))) {
				t.Fatalf("the order of listing changed shard %d", i+1)
			}
			loads = append(loads, 0)
			for _, b := range own.Benchmarks {
				loads[i] += b.Seconds
			}
		}
		if slices.Max(loads)-slices.Min(loads) > dearest+0.1 {
			t.Errorf("the loads are %v", loads)
		}
		whole, err := Merge(rapid.Permutation(parts).Draw(t, "parts"))
		if err != nil || !slices.Equal(whole.Benchmarks, all) || whole.Rules.Family != len(all) || whole.Shard != nil {
			t.Fatalf("merged as %+v, %v", whole, err)
		}
	})
}

func TestFamiliesStayTogether(t *testing.T) {
	all := benchmarks("Sort/n=10", "Sort/n=100", "Sort/n=1000", "A", "B", "C")
	parts := split(all, 2, nil, true)
	if got := fmt.Sprint(names(parts[0].Run.Benchmarks), names(parts[1].Run.Benchmarks)); got != "[Sort/n=10 Sort/n=100 Sort/n=1000] [A B C]" {
		t.Error(got)
	}
}

func TestMergeRefuses(t *testing.T) {
	all := benchmarks("A", "B", "C", "D")
	for want, spoil := range map[string]func(p []Part) []Part{
		"these are missing: 2;":             func(p []Part) []Part { return slices.Delete(p, 1, 2) },
		"both shard 1":                      func(p []Part) []Part { return []Part{p[0], p[0], p[2]} },
		"not measured with -shard":          func(p []Part) []Part { p[1].Run.Shard = nil; return p },
		"differ in the number of shards":    func(p []Part) []Part { p[1] = split(all, 2, nil, false)[1]; return p },
		"differ in their revisions":         func(p []Part) []Part { p[2].Run.Sides[1].Commit = "c"; return p },
		"differ in their uncommitted edits": func(p []Part) []Part { p[2].Run.Sides[1].Edits = "e"; return p },
		"differ in -tolerance":              func(p []Part) []Part { p[2].Run.Rules.Tolerance = 0.1; return p },
		"differ in their benchmarks, or in": func(p []Part) []Part { p[1] = split(all[1:], 3, nil, false)[1]; return p },
		"differ in their budgets":           func(p []Part) []Part { p[0].Run.Budgets = []result.Budget{{Line: 3}}; return p },
	} {
		if _, err := Merge(spoil(split(all, 3, nil, false))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %s", err, want)
		}
	}
}
