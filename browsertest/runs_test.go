package browsertest

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

// An object is part of a saved run. The tests write that format themselves.
type object = map[string]any

// hostile is a name that would do harm if it were taken for markup.
const hostile = `=1+1</script><img src=x onerror="window.hacked=1">`

// A maker makes up benchmarks.
type maker struct {
	*rand.Rand
	pkg    string
	rounds int
}

func newMaker(rounds int) *maker {
	return &maker{rand.New(rand.NewPCG(1, 2)), "example.com/shop/codec", rounds}
}

// timed returns a benchmark whose sides take about so many seconds. A side that
// takes none does not have it.
func (m *maker) timed(name string, noise float64, seconds ...float64) object {
	var outcomes, rounds []object
	for _, s := range seconds {
		outcomes = append(outcomes, object{"state": map[bool]string{true: "runs", false: "absent"}[s > 0]})
	}
	for range m.rounds {
		samples := make([]object, len(seconds))
		drift := 1 + 0.012*m.NormFloat64()
		for side, s := range seconds {
			if s > 0 {
				samples[side] = object{"n": 1000, "values": object{"sec/op": s * drift * math.Exp(noise*m.NormFloat64()), "B/op": 512, "allocs/op": 3}}
			}
		}
		rounds = append(rounds, object{"role": "counted", "method": "shared", "samples": samples})
	}
	return object{"package": m.pkg, "name": name, "procs": 8, "outcomes": outcomes, "rounds": rounds,
		"method": "shared", "end": "out-of-time", "seconds": 10, "round_seconds": 0.4}
}

// each calls f with every sample of a benchmark.
func each(b object, f func(side int, sample object)) object {
	for _, round := range b["rounds"].([]object) {
		for side, sample := range round["samples"].([]object) {
			f(side, sample)
		}
	}
	return b
}

// stalling gives a benchmark a latency distribution, in which one operation in
// fifty of head's is slow.
func (m *maker) stalling(b object) object {
	return each(b, func(side int, sample object) {
		var quantiles []object
		scale := math.Exp(0.05 * m.NormFloat64())
		for _, q := range []float64{0, 0.25, 0.5, 0.75, 0.9, 0.95, 0.97, 0.99, 0.995, 0.999, 0.9999, 1} {
			seconds := 8e-6 * math.Pow(1.00001-q, -0.2*scale) * scale
			if side == 1 && q > 0.98 {
				seconds += 1e-3 * scale
			}
			quantiles = append(quantiles, object{"q": q, "seconds": seconds})
		}
		sample["quantiles"] = quantiles
	})
}

func run(title string, labels []string, benchmarks ...object) object {
	var sides []object
	for _, label := range labels {
		sides = append(sides, object{"label": label, "go": "go1.26.0"})
	}
	return object{"version": 1, "title": title, "seconds": 84, "sides": sides, "benchmarks": benchmarks,
		"machine": object{"os": "linux", "arch": "amd64", "cpu": "Fast 9000", "cores": 8},
		"rules":   object{"tolerance": 0.02, "family": len(benchmarks)}}
}

// everyVerdict returns a comparison of 19 rows.
func everyVerdict() object {
	m := newMaker(22)
	all := []object{
		m.timed("Decode/small", 0.004, 940e-9, 942e-9),
		each(m.timed("Decode/large", 0.01, 1.2e-3, 1.41e-3), func(side int, s object) { s["values"].(object)["allocs/op"] = 3 + side }),
		m.timed("Encode/small", 0.01, 610e-9, 498e-9),
		m.timed("Encode/large", 0.012, 820e-6, 590e-6),
		m.timed("Escape", 0.07, 31e-9, 31.4e-9),
		m.timed("Stream", 0.01, 0, 4.4e-6),
	}
	for i := range 8 {
		all = append(all, m.timed(fmt.Sprintf("Validate/rule-%c", 'a'+i), 0.005, 2e-6*float64(i+1), 2e-6*float64(i+1)))
	}
	m.pkg = "example.com/shop/store"
	broken := m.timed("Compact", 0, 1, 1)
	broken["rounds"], broken["outcomes"] = nil, []object{{"state": "runs"},
		{"state": "failed", "reason": "panic: index out of range [3] with length 3", "output": "panic: index out of range [3] with length 3\n\nstore.compact(...)\n\tstore/compact.go:41"}}
	all = append(all, m.stalling(m.timed("Get", 0.01, 11e-6, 16e-6)), m.timed("Put", 0.006, 4.2, 4.01), m.timed(hostile, 0.004, 5e-6, 5e-6), broken)
	r := run("the working tree against main (1a2b3c4)", []string{"main", "the working tree"}, all...)
	r["note"] = "pool the encoder's buffers"
	r["warnings"] = []object{{"message": "the machine was busy during 2 benchmarks", "remedy": "close other programs, or run tare doctor"}}
	return r
}

// save writes a run as tare does, and returns its path.
func save(t *testing.T, run object) string {
	var packed bytes.Buffer
	zip, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	path := filepath.Join(t.TempDir(), "run.json.gz")
	check(t, json.NewEncoder(zip).Encode(run))
	check(t, zip.Close())
	check(t, os.WriteFile(path, packed.Bytes(), 0o644))
	return path
}
