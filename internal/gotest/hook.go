package gotest

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/tare/tare/internal/result"
)

// The hook is a few files added to package testing through the go command's
// -overlay flag, and five calls patched into its benchmark.go. No user code
// changes, and the timer methods keep their meaning.
//
// A hooked binary talks to tare over two pipes, one line at a time. On reaching
// any benchmark, top-level or not, it says
//
//	at NAME PID
//
// and obeys commands until it is told to leave:
//
//	run N PROCS WATCH CORE SLICE PACE
//	leave
//
// Each run is answered by "ran NAME STATE LOG", the counts, and any custom
// metrics. A parent's sub-benchmarks announce themselves while it runs.
//
//go:embed hook/*.go
var hookFiles embed.FS

// writeOverlay writes the hook for the Go at goroot into dir, and returns the
// file to give to -overlay.
func writeOverlay(dir, goroot, goos string) (string, error) {
	testing := filepath.Join(goroot, "src", "testing")
	source, err := os.ReadFile(filepath.Join(testing, "benchmark.go"))
	if err == nil {
		source, err = patchBenchmark(source)
	}
	if err != nil {
		return "", err
	}
	files := map[string][]byte{"benchmark.go": source}

	thread, private := "thread_other.go", "private_unix.go"
	switch goos {
	case "linux":
		thread = "thread_linux.go"
	case "windows":
		private = "private_windows.go"
	}
	for _, name := range []string{"serve.go", thread, private} {
		data, err := hookFiles.ReadFile("hook/" + name)
		if err != nil {
			return "", err
		}
		files["tare_"+name] = bytes.TrimPrefix(data, []byte("//go:build ignore"))
	}

	replace := make(map[string]string)
	for name, data := range files {
		replace[filepath.Join(testing, name)] = filepath.Join(dir, name)
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o644); err != nil {
			return "", err
		}
	}
	index, err := json.Marshal(map[string]any{"Replace": replace})
	if err != nil {
		return "", err
	}
	overlay := filepath.Join(dir, "overlay.json")
	return overlay, os.WriteFile(overlay, index, 0o644)
}

// errNewTesting means that the hook does not fit. That costs speed, not truth:
// binaries are then run as go test runs them.
var errNewTesting = errors.New("its package testing is not one that this tare knows")

// patchBenchmark adds the hook's calls to testing's benchmark.go, moving no line.
func patchBenchmark(source []byte) ([]byte, error) {
	for _, patch := range []struct {
		pattern, replacement string
		count                int
	}{
		{`b\.start = `, `b.tareStart(); $0`, 2},
		{`(b\.duration \+= .*\s+)runtime\.ReadMemStats\(&memStats\)`, `${1}b.tareStop()`, 1},
		{`b\.duration = 0`, `$0; b.tareReset()`, 1},
		{`if sub\.run1\(\) \{`, `if !sub.tareServe() && sub.run1() {`, 1},
	} {
		pattern := regexp.MustCompile(patch.pattern)
		if len(pattern.FindAll(source, -1)) != patch.count {
			return nil, errNewTesting
		}
		source = pattern.ReplaceAll(source, []byte(patch.replacement))
	}
	return source, nil
}

// parent is the state of a benchmark that ran sub-benchmarks, or that the
// pattern matches only in part.
const parent result.State = "parent"

// An event is one line from the hook.
type event struct {
	name string
	pid  int // in "at" events only

	state  result.State // empty in "at" events
	log    string
	procs  int
	sample result.Sample
}

func parseEvent(line string) (event, error) {
	var e event
	if _, err := fmt.Sscanf(line, "at %q %d", &e.name, &e.pid); err == nil {
		return e, nil
	}
	s, rest := &e.sample, strings.NewReader(line)
	var process time.Duration
	var processed, bytes, allocs float64
	_, err := fmt.Fscanf(rest, "ran %q %s %q %d %d %d %d %d %d %g %g %g %d %d %d", &e.name, &e.state, &e.log,
		&s.N, &e.procs, &s.Wall, &s.Running, &s.Queued, &process,
		&processed, &bytes, &allocs, &s.Collections, &s.HeapGoal, &s.TimerStops)
	if err != nil {
		return event{}, fmt.Errorf("read %.200q from a test binary: %w", line, err)
	}
	s.Others = max(process-s.Running, 0)

	n := float64(s.N)
	metrics := map[string]float64{"ns/op": float64(s.Wall) / n, result.Bytes: bytes / n, result.Allocs: allocs / n}
	if processed > 0 {
		metrics["MB/s"] = processed * n / 1e6 / s.Wall.Seconds()
	}
	for {
		var unit string
		var value float64
		if _, err := fmt.Fscanf(rest, " %q %g", &unit, &value); err != nil {
			break
		}
		// As under go test, a reported metric replaces the measured one.
		metrics[unit] = value
		s.Reported = append(s.Reported, result.Tidy(unit))
	}
	for unit, value := range metrics {
		// Reporting a time of zero is how a benchmark hides it.
		if unit != "ns/op" || value != 0 {
			s.Set(value, unit)
		}
	}
	return e, nil
}
