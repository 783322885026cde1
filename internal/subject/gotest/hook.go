package gotest

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// The hook is a few files added to package testing through the go command's
// -overlay flag, and a few calls patched into its benchmark.go. No user code
// changes, and the timer methods keep their meaning.
//
// A hooked binary talks to tare over two pipes, one line at a time. On reaching
// any benchmark, top-level or not, it says
//
//	at NAME PID
//
// and obeys commands until it is told to leave:
//
//	run N PROCS WATCH CORE SLICE PACE THOROUGH RECORD COLLECTS SETAT NICE PAUSE FILL
//	leave
//
// Each run is answered by "ran NAME STATE LOG", the counts, and any custom
// metrics. A parent's sub-benchmarks announce themselves while it runs. Just
// before its timer starts for the SETAT'th time, a run says "set", and is told to "go".
// Any number of lines "uses KIND NAME" may come before an "at" or a "ran".
//
//go:embed hook/*.go
var hookFiles embed.FS

// addHook lays the hook over package testing of the Go at goroot.
func (o overlay) addHook(goroot, goos string) error {
	testing := filepath.Join(goroot, "src", "testing")
	benchmark := filepath.Join(testing, "benchmark.go")
	source, err := os.ReadFile(benchmark)
	if err != nil {
		return err
	}
	if err := o.patch(benchmark, slices.Concat(benchmarkPatches, loopPatches(source))); err != nil {
		return err
	}
	thread, system := "thread_other.go", "os_unix.go"
	switch goos {
	case "linux":
		thread = "thread_linux.go"
	case "windows":
		system = "os_windows.go"
	}
	return o.add(testing, "serve.go", "loop.go", "uses.go", "thorough.go", thread, system)
}

// addRecorder lays the recorder over package runtime/pprof, and links it into
// test binaries and the given main packages.
func (o overlay) addRecorder(goroot string, go122 bool, mains []Package) error {
	exit := "exit.go"
	if go122 {
		exit = "exit_go122.go"
	}
	for _, p := range mains {
		o[filepath.Join(p.Dir, "tare_record.go")] = []byte("package main\n\nimport _ \"runtime/pprof\"\n")
	}
	return errors.Join(
		o.add(filepath.Join(goroot, "src", "runtime", "pprof"), "record_pprof.go", exit),
		o.add(filepath.Join(goroot, "src", "testing"), "record_testing.go"))
}

// benchmarkPatches are the calls added to testing's benchmark.go.
var benchmarkPatches = []patch{
	{`b\.start = `, `b.tareStart(); $0`, 2},
	{`(b\.duration \+= .*\s+)runtime\.ReadMemStats\(&memStats\)`, `${1}b.tareStop()`, 1},
	{`b\.duration = 0`, `$0; b.tareReset()`, 1},
	{`if sub\.run1\(\) \{`, `if !sub.tareServe() && sub.run1() {`, 1},
}

// loopPatches returns the patches for b.Loop in the given benchmark.go. Go 1.24 brought
// that, and its first two releases count their iterations in another field.
func loopPatches(source []byte) []patch {
	if !bytes.Contains(source, []byte("func (b *B) Loop() bool")) {
		return nil
	}
	rewind := "b.loop.n, b.loop.i, b.loop.done = 0, 0, false"
	if bytes.Contains(source, []byte("b.loopN = 0")) {
		rewind = "b.loopN = 0"
	}
	// Loop must stay small enough to be inlined.
	return []patch{
		{`return b\.loopSlowPath\(\)`, `return b.tareSlowPath()`, 1},
		{`\z`, "\n//go:noinline\nfunc (b *B) tareSlowPath() bool { return b.tareLoop((*B).loopSlowPath, func(b *B) { " + rewind + " }) }\n", 1},
	}
}

// parent is the state of a benchmark that ran sub-benchmarks, or that the
// pattern matches only in part.
const parent result.State = "parent"

// With quantilesVariable in its environment, package latencytest reports its whole
// distribution, in metrics whose names are quantilePrefix and a quantile.
const (
	quantilesVariable = "TARE_QUANTILES=1"
	quantilePrefix    = "tare-quantile-"
)

// An event is one line from the hook.
type event struct {
	name string
	pid  int // in "at" events only

	state  result.State // empty in "at" events
	log    string
	procs  int
	paused bool // the function waits at the end of its b.Loop
	sample result.Sample
}

func parseEvent(line string) (event, error) {
	var e event
	if _, err := fmt.Sscanf(line, "at %q %d", &e.name, &e.pid); err == nil {
		return e, nil
	}
	s, rest := &e.sample, strings.NewReader(line)
	var process time.Duration
	var processed, allocated, allocs float64
	_, err := fmt.Fscanf(rest, "ran %q %s %q %d %d %d %d %d %d %g %g %g %d %d %d %d %d %d %d %d %d %d %t %t %t %t %d %d", &e.name, &e.state, &e.log,
		&s.N, &e.procs, &s.Wall, &s.Running, &s.Queued, &process,
		&processed, &allocated, &allocs, &s.Collections, &s.HeapGoal, &s.TimerStops,
		&s.Pause, &s.CPU, &s.PeakMemory, &s.Goroutines, &s.Aftermath, &s.TimerStarts, &s.Resident, &s.Wrote,
		&s.Loop.Used, &s.Loop.Reports, &e.paused, &s.Loop.EarlierN, &s.Loop.EarlierTime)
	if err != nil {
		return event{}, fmt.Errorf("read %.200q from a test binary: %w", line, err)
	}
	s.Others = max(process-s.Running, 0)

	n := float64(s.N)
	metrics := map[string]float64{"ns/op": float64(s.Wall) / n, metric.Bytes: allocated / n, metric.Allocs: allocs / n}
	if processed > 0 {
		metrics["MB/s"] = processed * n / 1e6 / s.Wall.Seconds()
	}
	for {
		var unit string
		var value float64
		if _, err := fmt.Fscanf(rest, " %q %g", &unit, &value); err != nil {
			break
		}
		if q, err := strconv.ParseFloat(strings.TrimPrefix(unit, quantilePrefix), 64); err == nil && strings.HasPrefix(unit, quantilePrefix) {
			if q >= 0 && q <= 1 && value >= 0 && value <= math.MaxInt64 {
				s.Quantiles = append(s.Quantiles, result.Quantile{Q: q, Seconds: value / 1e9})
			}
			continue
		}
		// As under go test, a reported metric replaces the measured one.
		metrics[unit] = value
		s.Reported = append(s.Reported, metric.Tidy(unit))
	}
	slices.SortFunc(s.Quantiles, func(a, b result.Quantile) int { return cmp.Compare(a.Q, b.Q) })
	for unit, value := range metrics {
		// Reporting a time of zero is how a benchmark hides it.
		if unit != "ns/op" || value != 0 {
			s.Set(value, unit)
		}
	}
	return e, nil
}
