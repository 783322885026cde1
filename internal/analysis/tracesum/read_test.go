package tracesum

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/exp/trace"
)

// checkSums checks that the accounts which cover the same time agree.
func checkSums(t *testing.T, s *Summary) {
	t.Helper()
	var demand time.Duration
	for _, d := range s.Demand {
		demand += d
	}
	var lanes Slice
	for _, lane := range s.Timeline.Procs {
		for _, slice := range lane {
			var busy time.Duration
			for a, d := range slice {
				lanes[a], busy = lanes[a]+d, busy+d
			}
			if busy > s.Timeline.Step {
				t.Fatalf("a processor was busy for %v in a step of %v", busy, s.Timeline.Step)
			}
		}
	}
	lanes[Idle] = s.Time[Idle]
	if demand != s.Duration || lanes != s.Time || s.Time[Idle] < 0 || len(s.Timeline.Ready) > Slices {
		t.Errorf("over %v: demand covers %v; the timeline has %v in %d steps, and the totals %v", s.Duration, demand, lanes, len(s.Timeline.Ready), s.Time)
	}
}

// lineOf returns the line of testdata/shapes that has a marker.
func lineOf(marker string) int {
	source, _ := os.ReadFile("testdata/shapes/main.go")
	before, _, _ := bytes.Cut(source, []byte("// line: "+marker))
	return 1 + bytes.Count(before, []byte("\n"))
}

// TestReleases checks what is the same however a program was scheduled.
func TestReleases(t *testing.T) {
	commands := []string{"go"}
	for _, root := range filepath.SplitList(os.Getenv("TARE_TEST_GOROOTS")) {
		commands = append(commands, filepath.Join(root, "bin", "go"))
	}
	if len(commands) == 1 && os.Getenv("TARE_TEST_ALL") != "" {
		t.Fatal("TARE_TEST_GOROOTS names no other release of Go")
	}
	for _, command := range commands {
		t.Run(filepath.Base(filepath.Dir(filepath.Dir(command))), func(t *testing.T) {
			t.Parallel()
			data, _ := os.ReadFile(record(t, build(t, command), "callers", []string{"GOMAXPROCS=3"}))
			s, err := Read(t.Context(), bytes.NewReader(data), path.Base)
			if err != nil || s.Lost != nil || s.Procs != 3 {
				t.Fatalf("got %+v, %v", s, err)
			}
			checkSums(t, s)
			created := Place{"main.pool", "main.go", lineOf("pool")}
			if !slices.ContainsFunc(s.Groups, func(g *Group) bool { return g.Created == created && g.Count == 2 && g.Peak == 2 }) {
				t.Errorf("no two goroutines were created at %v", created)
			}
			for _, g := range s.Groups {
				if !strings.HasPrefix(g.Start.Function, "main.") {
					t.Errorf("%v is not the program's", g.Start)
				}
			}
			if !slices.ContainsFunc(s.Waits, func(w *Wait) bool { return w.Reason == Sleep && w.Count == 40 && w.Time >= 79*time.Millisecond }) {
				t.Error("the forty sleeps are missing")
			}
			if !slices.ContainsFunc(s.Waits, func(w *Wait) bool { return w.Reason == Send && w.Place.Line == lineOf("send") }) {
				t.Error("the wait to send is missing")
			}

			if s, err := Read(t.Context(), bytes.NewReader(data[:len(data)-9]), nil); !errors.Is(err, ErrTruncated) && (err != nil || !errors.Is(s.Lost, ErrTruncated)) {
				t.Errorf("a trace without its end gave %+v, %v", s, err)
			}
		})
	}
}

// TestAgainstReader recounts some totals in the plainest way, over several generations.
func TestAgainstReader(t *testing.T) {
	for _, shape := range []string{"pool", "garbage"} {
		data := recorded(t, shape, 2)
		r, err := trace.NewReader(bytes.NewReader(data))
		var running time.Duration
		var collections int
		began := make(map[trace.GoID]trace.Time)
		for err == nil {
			var e trace.Event
			if e, err = r.ReadEvent(); e.Kind() == trace.EventRangeBegin && e.Range().Name == "GC concurrent mark phase" {
				collections++
			}
			if e.Kind() != trace.EventStateTransition || e.StateTransition().Resource.Kind != trace.ResourceGoroutine {
				continue
			}
			id := e.StateTransition().Resource.Goroutine()
			if from, to := e.StateTransition().Goroutine(); from == trace.GoRunning && to != from {
				running += e.Time().Sub(began[id])
			} else if to == trace.GoRunning && to != from {
				began[id] = e.Time()
			}
		}
		s := summarise(t, data)
		got := s.Time[Program] + s.Time[Collector] + s.Time[IdleMark] + s.Time[Runtime]
		if math.Abs(share(got, running)-1) > 0.01 || s.Collections != collections {
			t.Errorf("%s: ran for %v with %d collections, want %v and %d", shape, got, s.Collections, running, collections)
		}
		if collected := s.CollectorShare() > 0.02 && int(s.Pauses.Count()) >= 2*collections-1; collected != (shape == "garbage") {
			t.Errorf("%s: the collector took %.3f, in %d pauses", shape, s.CollectorShare(), s.Pauses.Count())
		}
	}
}

func TestIdleServer(t *testing.T) {
	s := summarise(t, recorded(t, "server", 2))
	if s.Syscalls.Count() < 80 || s.Quiet() < 0.5 || s.Waits[0].Reason != Network {
		t.Errorf("%d system calls, quiet for %.2f, and the longest wait is %+v", s.Syscalls.Count(), s.Quiet(), s.Waits[0])
	}
	parked := slices.IndexFunc(s.Waits, func(w *Wait) bool { return w.Count == 0 })
	if w := s.Waits[parked]; w.Reason != Receive || w.Place.Function != "main.main.func1" || w.Unfinished != 1 || w.Time != s.Duration {
		t.Errorf("the goroutine that was parked throughout has %+v", w)
	}
}

func TestTruncated(t *testing.T) {
	data := recorded(t, "pool", 2)
	whole := summarise(t, data)
	var longest time.Duration
	for size := headerSize; size < len(data); size += 97 {
		s, err := Read(t.Context(), bytes.NewReader(data[:size]), nil)
		if err != nil {
			if !errors.Is(err, ErrTruncated) || longest > 0 {
				t.Fatalf("%d bytes: %v", size, err)
			}
			continue
		}
		if atBound := data[size-1] == endOfGeneration; !errors.Is(s.Lost, ErrTruncated) && !atBound || s.Duration < longest {
			t.Fatalf("%d bytes: %v of trace, after %v; lost: %v", size, s.Duration, longest, s.Lost)
		}
		checkSums(t, s)
		longest = s.Duration
	}
	if longest < whole.Duration/2 {
		t.Errorf("at most %v of %v was read", longest, whole.Duration)
	}
}

func TestBadInput(t *testing.T) {
	data := string(recorded(t, "pool", 2))
	for input, want := range map[string]string{
		"":                           "is empty",
		"hello, world, and all that": "not a Go execution trace",
		"go 1.26 tr":                 "not a Go execution trace",
		"\x1f\x8b\x08":               "tare why",
		"gc 1 @0.1s":                 "tare gc",
		"go 1.21 trace\x00\x00\x00":  "Go 1.22 or later",
		"go 1.99 trace\x00\x00\x00":  "newer tare",
		data[:headerSize]:            "trace.Stop",
		data[:headerSize] + "nonsense" + data[headerSize:]: "damaged",
	} {
		if _, err := Read(t.Context(), strings.NewReader(input), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", input, err, want)
		}
	}
	if s, err := Read(t.Context(), strings.NewReader(data+"PASS\n"), nil); err != nil || !strings.Contains(fmt.Sprint(s.Lost), "not part of a trace") {
		t.Errorf("a trace with text after it gave %+v, %v", s, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Read(ctx, strings.NewReader(data), nil); !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupted read gave %v", err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(recorded(f, "callers", 2))
	f.Add(recorded(f, "sleeper", 2))
	f.Fuzz(func(t *testing.T, data []byte) {
		if s, err := Read(t.Context(), bytes.NewReader(data), nil); err == nil {
			s.Patterns()
			checkSums(t, s)
		}
	})
}

func TestOwnCode(t *testing.T) {
	const library, harness = "(library)", "(harness)"
	for frames, want := range map[string]string{
		"sync.(*Mutex).Lock log.(*Logger).output log.Printf shop/cart.Add main.main":             "lock cart.Add log.Printf",
		"runtime.chansend1 golang.org/x/sync/errgroup.(*Group).Go a.b/c.Map[a.b/d.T]":            "channel send c.Map[a.b/d.T] ",
		"runtime.chanrecv1 runtime.gcStart runtime.mallocgc main.main":                           "collector main.main ",
		"sync.(*WaitGroup).Wait testing.(*B).RunParallel a.b/c.BenchmarkX testing.(*B).runN":     "wait group c.BenchmarkX testing.(*B).RunParallel",
		"runtime.chanrecv1 testing.(*B).doBench testing.(*M).Run a.b/c.TestMain":                 harness,
		"syscall.read os.ReadFile testing.(*B).runN":                                             harness,
		"internal/poll.(*FD).Accept net.(*TCPListener).Accept net/http.(*Server).ListenAndServe": library,
	} {
		var places []Place
		for name := range strings.FieldsSeq(frames) {
			places = append(places, Place{Function: name})
		}
		s := digest(places)
		got := fmt.Sprint(s.reason, " ", s.inner.Name(), " ", s.via)
		if s.harness {
			got = harness
		} else if s.outer == (Place{}) {
			got = library
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", frames, got, want)
		}
	}
}

// BenchmarkRead compares summarising a trace of tiny goroutines with only decoding it.
func BenchmarkRead(b *testing.B) {
	data, _ := os.ReadFile(record(b, build(b, "go"), "flood", []string{"GODEBUG="}, "5"))
	b.Run("summary", func(b *testing.B) {
		b.SetBytes(int64(len(data)))
		for b.Loop() {
			summarise(b, data)
		}
	})
	b.Run("decoding", func(b *testing.B) {
		b.SetBytes(int64(len(data)))
		for b.Loop() {
			r, err := trace.NewReader(bytes.NewReader(data))
			for err == nil {
				_, err = r.ReadEvent()
			}
		}
	})
}
