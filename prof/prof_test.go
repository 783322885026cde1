package prof_test

import (
	"bytes"
	"io"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"testing"

	pprofile "github.com/google/pprof/profile"

	profile "github.com/tare/tare/prof"
)

// The whole API of pkg/profile v1.7.0, with its types.
var (
	_ func(...func(*profile.Profile)) interface{ Stop() } = profile.Start
	_ func(*profile.Profile)                              = (*profile.Profile).Stop
	_                                                     = []func(*profile.Profile){
		profile.CPUProfile, profile.MemProfile, profile.MemProfileRate(profile.DefaultMemProfileRate), profile.MemProfileHeap,
		profile.MemProfileAllocs, profile.MutexProfile, profile.BlockProfile, profile.TraceProfile, profile.ThreadcreationProfile,
		profile.GoroutineProfile, profile.ClockProfile, profile.ProfilePath(""), profile.Quiet, profile.NoShutdownHook,
	}
)

type options = []func(*profile.Profile)

var kept []byte

//go:noinline
func allocate() { kept = make([]byte, 1<<20) }

// record profiles allocate, and returns the folder and what was logged.
func record(t *testing.T, opts ...func(*profile.Profile)) (dir, logged string) {
	var out bytes.Buffer
	log.SetOutput(&out)
	defer log.SetOutput(os.Stderr)
	dir = filepath.Join(t.TempDir(), "new", "folder")
	session := profile.Start(append(opts, profile.ProfilePath(dir))...)
	allocate()
	session.Stop()
	session.Stop()
	return dir, out.String()
}

func parse(t *testing.T, dir, name string) *pprofile.Profile {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	p, err := pprofile.ParseData(data)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return p
}

func files(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		names = append(names, e.Name())
	}
	return names
}

func TestEachKindAlone(t *testing.T) {
	for _, test := range []struct {
		options            options
		file, sample, says string
	}{
		{nil, "cpu.pprof", "cpu", "cpu profiling enabled, "},
		{options{profile.MemProfile}, "mem.pprof", "inuse_space", "memory profiling enabled (rate 4096), "},
		{options{profile.MemProfileRate(512), profile.MemProfileAllocs}, "mem.pprof", "alloc_space", "(rate 512)"},
		{options{profile.MutexProfile}, "mutex.pprof", "delay", "mutex profiling disabled, "},
		{options{profile.BlockProfile}, "block.pprof", "delay", "block profiling enabled, "},
		{options{profile.GoroutineProfile}, "goroutine.pprof", "goroutine", "goroutine profiling enabled, "},
		{options{profile.ThreadcreationProfile}, "threadcreation.pprof", "threadcreate", "thread creation profiling enabled, "},
		{options{profile.ClockProfile}, "clock.pprof", "time", "clock profiling enabled, "},
	} {
		dir, logged := record(t, test.options...)
		if got := files(dir); !slices.Equal(got, []string{test.file}) {
			t.Fatalf("wrote %v, want %s", got, test.file)
		}
		p := parse(t, dir, test.file)
		if i, _ := p.SampleIndexByName(""); p.SampleType[i].Type != test.sample {
			t.Errorf("%s opens on %s, want %s", test.file, p.SampleType[i].Type, test.sample)
		}
		if !strings.Contains(logged, test.says) || strings.Count(logged, "\n") != 2 {
			t.Errorf("%s logged:\n%s", test.file, logged)
		}
	}
}

func TestSeveralKinds(t *testing.T) {
	rate := runtime.MemProfileRate
	dir, logged := record(t, profile.CPUProfile, profile.MemProfileHeap, profile.TraceProfile)
	if p := parse(t, dir, "cpu.pprof"); p.PeriodType.Type != "cpu" {
		t.Errorf("cpu.pprof is a profile of %s", p.PeriodType.Type)
	}
	if p := parse(t, dir, "mem.pprof"); p.Period != profile.DefaultMemProfileRate || !strings.Contains(p.String(), "prof_test.allocate") {
		t.Errorf("mem.pprof lacks the allocation:\n%s", p)
	}
	if data, _ := os.ReadFile(filepath.Join(dir, "trace.out")); !bytes.HasPrefix(data, []byte("go 1.")) || !bytes.Contains(data, []byte("runtime/trace.Start")) {
		t.Error("trace.out is not a whole trace")
	}
	if !strings.Contains(logged, "warning: memory profiling slows allocation, which shows in cpu.pprof") {
		t.Errorf("no warning in:\n%s", logged)
	}
	if runtime.MemProfileRate != rate {
		t.Errorf("the rate was left at %d", runtime.MemProfileRate)
	}

	if _, logged := record(t, profile.MemProfile, profile.GoroutineProfile, profile.MutexProfile); strings.Contains(logged, "warning") {
		t.Errorf("kinds that do not watch the clock logged:\n%s", logged)
	}
	if _, logged := record(t, profile.MemProfile, profile.TraceProfile, profile.Quiet); logged != "" {
		t.Errorf("Quiet logged:\n%s", logged)
	}
}

func TestFailedStartLeavesEarlierProfiles(t *testing.T) {
	all := options{profile.MemProfile, profile.TraceProfile, profile.CPUProfile, profile.Quiet}
	dir, _ := record(t, all...)
	contents := func() (texts []string) {
		for _, name := range files(dir) {
			data, _ := os.ReadFile(filepath.Join(dir, name))
			texts = append(texts, name+string(data))
		}
		return texts
	}
	fail := func(opts ...func(*profile.Profile)) {
		t.Helper()
		before := contents()
		if _, err := profile.Begin(slices.Concat(all, opts, options{profile.ProfilePath(dir)})...); err == nil {
			t.Fatal("it began")
		}
		if !slices.Equal(contents(), before) {
			t.Errorf("the files changed, and are %v", files(dir))
		}
	}
	os.Mkdir(filepath.Join(dir, "block.pprof"), 0o755)
	fail(profile.BlockProfile)

	if err := pprof.StartCPUProfile(io.Discard); err != nil {
		t.Skip("the tests are being profiled")
	}
	defer pprof.StopCPUProfile()
	fail(profile.MutexProfile)
}

func TestErrors(t *testing.T) {
	dir := t.TempDir()
	begin := func(opts ...func(*profile.Profile)) (*profile.Profile, error) {
		return profile.Begin(append(options{profile.Quiet, profile.ProfilePath(dir)}, opts...)...)
	}
	wantError := func(want string, opts ...func(*profile.Profile)) {
		t.Helper()
		if _, err := begin(opts...); err == nil || !strings.Contains(err.Error(), want) {
			t.Fatalf("got %v, want %q", err, want)
		}
	}
	wantError("output directory", profile.ProfilePath(filepath.Join(os.Args[0], "below")))

	if err := pprof.StartCPUProfile(io.Discard); err != nil {
		t.Skip("the tests are being profiled")
	}
	wantError("could not start cpu profiling", profile.MutexProfile, profile.CPUProfile)
	pprof.StopCPUProfile()
	if left, fraction := files(dir), runtime.SetMutexProfileFraction(-1); len(left) > 0 || fraction != 0 {
		t.Errorf("a failure left %v, and a mutex fraction of %d", left, fraction)
	}

	p, err := begin(profile.GoroutineProfile)
	if err != nil {
		t.Fatal(err)
	}
	wantError("already called", profile.BlockProfile)
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			err := p.Close()
			if info, _ := os.Stat(filepath.Join(p.Dir(), "goroutine.pprof")); err != nil || info.Size() == 0 {
				t.Errorf("Close returned %v, with %d bytes written", err, info.Size())
			}
		})
	}
	callers.Wait()
}
