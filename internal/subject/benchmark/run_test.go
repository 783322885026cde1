package benchmark

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/benchname"
	"github.com/tare/tare/internal/store/cache"
	"github.com/tare/tare/internal/sys/host"
	"github.com/tare/tare/internal/workspace/gocmd"
	"github.com/tare/tare/internal/workspace/layout"
)

func open(t *testing.T, hook bool, env ...string) (*gocmd.Go, *Binary) {
	dir, _ := filepath.Abs("testdata/odd")
	g, err := gocmd.Open(t.Context(), gocmd.Settings{Dir: dir, Env: env, Scratch: t.TempDir()})
	if err == nil && hook {
		err = g.Hook(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	packages, err := g.Packages(t.Context(), ".")
	if err != nil {
		t.Fatal(err)
	}
	b, err := g.Build(t.Context(), packages[0])
	if err != nil {
		t.Fatal(err)
	}
	return g, &Binary{Binary: *b}
}

func list(t *testing.T, b *Binary, text string, earlier Listing) (Listing, []string) {
	pattern, err := benchname.ParsePattern(text)
	if err != nil {
		t.Fatal(err)
	}
	listing, err := b.List(t.Context(), pattern, earlier)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, leaf := range listing.Leaves {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s %s", benchname.Short(leaf.Name), leaf.Outcome.State, leaf.Outcome.Reason)))
	}
	return listing, lines
}

func TestBinary(t *testing.T) {
	for _, hook := range []bool{true, false} {
		t.Run(fmt.Sprint("hook=", hook), func(t *testing.T) {
			t.Parallel()
			_, b := open(t, hook)
			exercise(t, b)
		})
	}
}

// TestOtherReleases needs TARE_TEST_GOROOTS, a list like PATH of folders that
// each hold another release as bin/go, and TARE_TEST_TOOLCHAIN, a release for
// the go command to download.
func TestOtherReleases(t *testing.T) {
	roots, toolchain := filepath.SplitList(os.Getenv("TARE_TEST_GOROOTS")), os.Getenv("TARE_TEST_TOOLCHAIN")
	if len(roots) == 0 || toolchain == "" {
		if os.Getenv("TARE_TEST_ALL") != "" {
			t.Fatal("TARE_TEST_GOROOTS and TARE_TEST_TOOLCHAIN must be set")
		}
		t.Skip("needs other releases of Go: set TARE_TEST_GOROOTS and TARE_TEST_TOOLCHAIN")
	}
	t.Run(toolchain, func(t *testing.T) {
		g, b := open(t, true, "GOTOOLCHAIN="+toolchain)
		if g.Version != toolchain {
			t.Errorf("built with %s", g.Version)
		}
		exercise(t, b)
		test, main := recorders(t, "GOTOOLCHAIN="+toolchain)
		exerciseRecorders(t, test, main, result.CPUProfile, result.HeapProfile)
	})
	for _, root := range roots {
		t.Run(filepath.Base(root), func(t *testing.T) {
			t.Setenv("PATH", filepath.Join(root, "bin")+string(filepath.ListSeparator)+os.Getenv("PATH"))
			t.Setenv("GOROOT", "")
			g, b := open(t, true, "GOTOOLCHAIN=local")
			if !g.AtLeast("go1.23") {
				// Only this release needs a recorder of its own.
				test, main := recorders(t, "GOTOOLCHAIN=local")
				exerciseRecorders(t, test, main, result.CPUProfile, result.HeapProfile)
			}
			shuffle, align := b.Link != nil, b.Link != nil && b.Link.CanAlign
			if g.Version == runtime.Version() || shuffle != g.AtLeast("go1.23") || align != g.AtLeast("go1.25") {
				t.Errorf("%s: shuffle %t, align %t", g.Version, shuffle, align)
			}
			exercise(t, b)
		})
	}
}

func exercise(t *testing.T, b *Binary) {
	if b.Link != nil {
		b = exerciseLayouts(t, b, b.Link.CanAlign)
	}
	listing, lines := list(t, b, "^Benchmark[^HC]", Listing{})
	want := []string{
		"Parse/a+b runs", "Parse/a+b2 runs", "Parse/two_words/(x) runs", "Parse/two_words runs", "Parse/a+b#01 runs", "ParseAll runs",
		"Panic failed panic: index is corrupt", "Exit failed exit status 3: giving up",
		"Mixed/fatal failed wrong answer", "Mixed/skip skipped no database", "Mixed/fine runs",
		"Report runs", "Sleep runs", "Workers runs", "Where runs",
	}
	if diff := cmp.Diff(want, lines); diff != "" {
		t.Errorf("listing:\n%s", diff)
	}
	if _, again := list(t, b, "^Benchmark[^HC]", listing); !slices.Equal(again, want) {
		t.Errorf("listing again gave %q", again)
	}
	for pattern, want := range map[string][]string{
		"Parse/a+b":                {"Parse/a+b runs"},
		`^BenchmarkParse$/^a\+b2$`: {"Parse/a+b2 runs"},
		"All$|Mixed/fine":          {"ParseAll runs", "Mixed/fine runs"},
	} {
		if _, got := list(t, b, pattern, Listing{}); !slices.Equal(got, want) {
			t.Errorf("-bench %s lists %q", pattern, got)
		}
	}

	p := b.Process([]string{"BenchmarkParse", "BenchmarkPanic", "BenchmarkReport", "BenchmarkSleep", "BenchmarkWorkers"}, nil)
	defer p.Close(t.Context())
	run := func(name string, r result.Request) *result.Sample {
		t.Helper()
		s, err := p.Run(t.Context(), "Benchmark"+name, r)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		return s
	}
	// Out of order, and each told from its namesakes.
	for name, id := range map[string]float64{"a+b": 0, "a+b2": 1, "two_words/(x)": 2, "two_words": 3, "a+b#01": 4} {
		if s := run("Parse/"+name, result.Request{N: 5}); s.Values["id"] != id || s.N != 5 {
			t.Errorf("Parse/%s gave %+v", name, s)
		}
	}
	if _, err := p.Run(t.Context(), "BenchmarkPanic", result.Request{N: 1}); err == nil || err.Error() != "failed: panic: index is corrupt" {
		t.Errorf("Panic: %v", err)
	}

	s := run("Report", result.Request{N: 100_000, Procs: 3})
	allocs := 2.0
	if b.Hooked {
		allocs = 2.5
	}
	if got := s.Values; got["procs"] != 3 || got["allocs/op"] < allocs || got["allocs/op"] > allocs+0.01 || got["B/s"] == 0 {
		t.Errorf("Report gave %v", got)
	}

	exercisePauses(t, b)
	exerciseCounters(t, b)

	if cores := host.Cores(); b.Hooked && len(cores) > 0 {
		// The thread's clock must stand still in sleep, however slow the machine.
		var set int
		s := run("Sleep", result.Request{N: 2, Watch: true, Pin: true, Core: cores[0], Slice: time.Millisecond, Collects: true, Nice: 1, SetAt: 1, Set: func() { set++ }})
		if set != 1 || s.TimerStarts == 0 || s.Resident < 1<<20 || s.Wrote {
			t.Errorf("set %d times, and gave %+v", set, s)
		}
		if s.Running <= 0 || s.Running > s.Wall/2 {
			t.Errorf("asleep for %v, the thread ran for %v", s.Wall, s.Running)
		}
		// RunParallel's only worker must be on the thread whose clock counts.
		for procs, want := range map[int]float64{1: 1, 2: 0} {
			if s := run("Workers", result.Request{N: 10, Procs: procs, Watch: true}); s.Values["inline"] != want {
				t.Errorf("with GOMAXPROCS at %d, RunParallel gave %+v", procs, s)
			}
		}

		p.Close(t.Context())
		if err := errors.Join(os.Chtimes(b.Path, time.Unix(1, 0), time.Time{}), exec.Command("sync").Run()); err != nil {
			t.Fatal(err)
		}
		if s := run("Sleep", result.Request{N: 1, Watch: true}); s.Wrote {
			t.Error("the first run of a binary passed for writing files")
		}
	}
}

func exerciseLayouts(t *testing.T, b *Binary, align bool) *Binary {
	store := &cache.Cache{Dir: t.TempDir()}
	places := make(map[string]bool)
	var shuffled *Binary
	for _, seed := range []int{1, 2, 1} {
		path, err := layout.Shuffle(t.Context(), &b.Binary, seed, align, store)
		if err != nil {
			t.Fatal(err)
		}
		shuffled = b.InLayout(path, seed)
		p := shuffled.Process([]string{"BenchmarkWhere"}, nil)
		_, err = p.Run(t.Context(), "BenchmarkWhere", result.Request{N: 1})
		p.Close(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		out, _ := shuffled.Command("-test.bench=Where", "-test.benchtime=1x").Output()
		for line := range strings.Lines(string(out)) {
			if strings.HasPrefix(line, "at ") {
				places[line] = true
			}
		}
	}
	want := 4
	if strings.HasPrefix(b.GoVersion, "go1.23") {
		want = 3 // its test binaries have no build information to pad
	}
	if len(places) != want && runtime.GOOS == "linux" {
		t.Errorf("two seeds put one function and one variable at %v", places)
	}
	return shuffled
}

func TestHang(t *testing.T) {
	for _, hook := range []bool{true, false} {
		t.Run(fmt.Sprint("hook=", hook), func(t *testing.T) {
			t.Parallel()
			_, b := open(t, hook)
			b.Timeout = 5 * time.Second
			if _, got := list(t, b, "Hang|Where", Listing{}); !slices.Equal(got, []string{"Hang hung no result after 5s", "Where runs"}) {
				t.Errorf("listed %q", got)
			}
		})
	}
}

func TestFailureBeforeAnyBenchmark(t *testing.T) {
	_, b := open(t, true)
	b.Args = []string{"-no-such-flag"}
	pattern, _ := benchname.ParsePattern(".")
	_, err := b.List(t.Context(), pattern, Listing{})
	if _, own := errors.AsType[*result.Outcome](err); own || err == nil || !strings.Contains(err.Error(), "-no-such-flag") {
		t.Errorf("with an unknown flag: %v", err)
	}
	b.Args, b.Env = nil, []string{"ODD_BROKEN=1"}
	_, err = b.List(t.Context(), pattern, Listing{})
	if outcome, ok := errors.AsType[*result.Outcome](err); !ok || outcome.Reason != "panic: no fixtures" {
		t.Errorf("with a panic in init: %v", err)
	}
}
