package observe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tare/tare/internal/analysis/tracesum"
	"github.com/tare/tare/internal/experiment"
	"github.com/tare/tare/internal/format/gctrace"
	"github.com/tare/tare/internal/result"
)

// cycles returns the collector's log of the cycles with some numbers. The first is forced.
func cycles(numbers ...int) string {
	var log strings.Builder
	for i, n := range numbers {
		fmt.Fprintf(&log, "gc %d @%d.000s 1%%: 0.01+1.0+0.01 ms clock, 0.02+0.1/0.5/0.1+0.02 ms cpu, "+
			"4->4->1 MB, 4 MB goal, 0 MB stacks, 0 MB globals, 2 P", n, n)
		if i == 0 {
			log.WriteString(" (forced)")
		}
		log.WriteString("\n")
	}
	return log.String()
}

func codes(warnings []result.Diagnostic) string {
	var all []string
	for _, w := range warnings {
		all = append(all, w.Code)
	}
	return strings.Join(all, " ")
}

func TestReadLog(t *testing.T) {
	for name, c := range map[string]struct{ log, found, warnings, err string }{
		"one process":   {log: "starting\n" + cycles(1, 2, 3), found: "log: 3;"},
		"two processes": {log: cycles(1, 2) + cycles(1), found: "log, process 1: 2;log, process 2: 1;"},
		"a gap":         {log: cycles(1, 2, 5), found: "log: 3;", warnings: "collections-missing"},
		"empty":         {err: "log is empty"},
		"no collection": {log: "a\nb\n", err: "no collection in its 2 lines"},
		"torn":          {log: cycles(1)[:40] + "\n", err: "but none is whole"},
	} {
		all, warnings, err := ReadLog(t.Context(), "log", strings.NewReader(c.log))
		var found string
		for _, p := range all {
			found += fmt.Sprintf("%s: %d;", p.Name, len(p.Cycles))
		}
		wrongError := (err != nil) != (c.err != "") || !strings.Contains(fmt.Sprint(err), c.err)
		if found != c.found || codes(warnings) != c.warnings || wrongError {
			t.Errorf("%s: found %q, with the warnings %v and the error %v", name, found, warnings, err)
		}
	}
}

func TestReadingEndsWithItsContext(t *testing.T) {
	// Nothing closes these pipes while they are read.
	log, toLog := io.Pipe()
	defer toLog.Close()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		io.WriteString(toLog, cycles(1, 2))
		io.WriteString(toLog, "taken only once the cycles have been\n")
		cancel()
	}()
	if all, _, err := ReadLog(ctx, "log", log); err != nil || len(all) != 1 || len(all[0].Cycles) != 2 {
		t.Errorf("an interrupted log gives %v, %v", all, err)
	}
	trace, toTrace := io.Pipe()
	defer toTrace.Close()
	if _, err := ReadTrace(ctx, "trace", trace); !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupted trace gives %v", err)
	}
}

func TestOnlyTimedCyclesAreKept(t *testing.T) {
	const timed, whole = time.Second, 3 * time.Second
	for name, c := range map[string]struct {
		stops, collections int
		want               string
	}{
		"after set-up":        {2, 2, "[4 5] 1s"},
		"none after set-up":   {1, 0, "[] 1s"},
		"stopping as it goes": {100, 2, "[2 3 4 5] 3s"},
	} {
		log, _ := gctrace.Read(strings.NewReader(cycles(1, 2, 3, 4, 5)))
		elapsed := keepTimed(log, &result.Sample{Wall: timed, Total: whole, TimerStops: c.stops, Collections: c.collections})
		all, _ := summarise(Source{}, log, elapsed.Seconds())
		var numbers []int
		for _, cycle := range all[0].Cycles {
			numbers = append(numbers, cycle.Number)
		}
		if got := fmt.Sprint(numbers, elapsed); got != c.want {
			t.Errorf("%s: kept %s, want %s", name, got, c.want)
		}
	}
}

func TestGCTraceKeepsOtherSettings(t *testing.T) {
	for _, c := range []struct{ inherited, side, want string }{
		{"", "", "GODEBUG=gctrace=1"},
		{"a=1", "GOGC=50", "GODEBUG=a=1,gctrace=1"},
		{"a=1", "GODEBUG=b=1 GODEBUG=c=1", "GODEBUG=c=1,gctrace=1"},
	} {
		t.Setenv("GODEBUG", c.inherited)
		if got := withGCTrace(strings.Fields(c.side)); got != c.want {
			t.Errorf("%q and then %q give %s, want %s", c.inherited, c.side, got, c.want)
		}
	}
}

func TestNamesTellTargetsApart(t *testing.T) {
	var targets []*experiment.Target
	for _, b := range []*result.Benchmark{
		{Package: "m/a", Name: "Only", Procs: 2},
		{Package: "m/a", Name: "Both", Procs: 2}, {Package: "m/b", Name: "Both", Procs: 2},
		{Package: "m/a", Name: "Wide", Procs: 1}, {Package: "m/a", Name: "Wide", Procs: 4},
	} {
		targets = append(targets, &experiment.Target{Benchmark: b})
	}
	var names []string
	for _, target := range targets {
		names = append(names, nameOf(target, targets))
	}
	if got := strings.Join(names, " "); got != "Only a.Both b.Both Wide-1 Wide-4" {
		t.Errorf("the names are %s", got)
	}
}

func TestTraceWarnings(t *testing.T) {
	// The program keeps two cores busy throughout.
	busy := func(length time.Duration, lost error) *tracesum.Summary {
		s := &tracesum.Summary{Duration: length, Lost: lost}
		s.Time[tracesum.Program] = 2 * length
		return s
	}
	whole := busy(time.Second, nil)
	for _, c := range []struct {
		summary *tracesum.Summary
		sample  *result.Sample
		want    string
	}{
		{whole, nil, ""},
		{whole, &result.Sample{Wall: time.Second, CPU: 2 * time.Second, TimerStops: 2}, ""},
		{whole, &result.Sample{Wall: time.Second, CPU: time.Second}, "trace-starved"},
		{whole, &result.Sample{Wall: time.Second, CPU: time.Second, TimerStops: 3}, "untimed-work-traced"},
		{busy(time.Second, tracesum.ErrTruncated), nil, "trace-incomplete"},
		{busy(time.Microsecond, nil), nil, "trace-too-short"},
	} {
		trace := &Trace{Source{Sample: c.sample}, c.summary}
		if got := codes(trace.Warnings()); got != c.want {
			t.Errorf("a trace of %v with the sample %+v has the warnings %q, want %q", c.summary.Duration, c.sample, got, c.want)
		}
	}
}

func TestSaveKeepsEarlierTraces(t *testing.T) {
	dir := t.TempDir()
	for _, want := range []string{"Parse_size=8.trace", "Parse_size=8.2.trace"} {
		path, err := save(strings.NewReader(want), dir, "Parse/size=8")
		content, _ := os.ReadFile(path)
		if err != nil || path != filepath.Join(dir, want) || string(content) != want {
			t.Errorf("saved %q as %s, want %s; %v", content, path, want, err)
		}
	}
}
