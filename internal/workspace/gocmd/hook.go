package gocmd

import (
	"bytes"
	"embed"
	"errors"
	"os"
	"path/filepath"
	"slices"
)

// The hook is a few files added to package testing through the go command's
// -overlay flag, and a few calls patched into its benchmark.go. No user code
// changes, and the timer methods keep their meaning.
//
//go:embed hook/*.go
var hookFiles embed.FS

// addHook lays the hook over package testing of the Go at goroot.
func (o Overlay) addHook(goroot, goos string) error {
	testing := filepath.Join(goroot, "src", "testing")
	benchmark := filepath.Join(testing, "benchmark.go")
	source, err := os.ReadFile(benchmark)
	if err != nil {
		return err
	}
	if err := o.Patch(benchmark, slices.Concat(benchmarkPatches, startPatch(source, goos), loopPatches(source))); err != nil {
		return err
	}
	files := []string{"serve.go", "protocol.go", "loop.go", "uses.go", "thorough.go", "probe.go"}
	switch goos {
	case "linux":
		files = append(files, "os_unix.go", "thread_linux.go", "place_linux.go", "written_linux.go", "counters_linux.go")
	case "windows":
		files = append(files, "os_windows.go", "thread_other.go", "counters_other.go")
	default:
		files = append(files, "os_unix.go", "thread_other.go", "counters_other.go")
	}
	return errors.Join(
		o.Add(hookFiles, testing, files...),
		o.Add(hookFiles, filepath.Join(goroot, "src", "internal", "cfg"), "touches.go"))
}

// MostCounters is how many places in the source the hook can tell apart.
const MostCounters = 1 << 20

// addRecorder lays the recorder over package runtime/pprof, and links it into
// test binaries and the given main packages.
func (o Overlay) addRecorder(goroot string, go122 bool, mains []Package) error {
	exit := "exit.go"
	if go122 {
		exit = "exit_go122.go"
	}
	for _, p := range mains {
		o[filepath.Join(p.Dir, "tare_record.go")] = []byte("package main\n\nimport _ \"runtime/pprof\"\n")
	}
	pprof, trace := filepath.Join(goroot, "src", "runtime", "pprof"), filepath.Join(goroot, "src", "runtime", "trace")
	return errors.Join(
		o.Patch(filepath.Join(pprof, "pprof.go"), []Patch{{`func ((Start|Stop)CPUProfile)\(`, `func tare$1(`, 2}}),
		o.Patch(filepath.Join(trace, "trace.go"), []Patch{{`func (Start|Stop)\(`, `func Tare$1(`, 2}}),
		o.Add(hookFiles, trace, "record_trace.go"),
		o.Add(hookFiles, pprof, "record_pprof.go", exit),
		o.Add(hookFiles, filepath.Join(goroot, "src", "testing"), "record_testing.go"),
		o.Add(hookFiles, filepath.Join(goroot, "src", "testing", "internal", "testdeps"), "record_testdeps.go"))
}

// benchmarkPatches are the calls added to testing's benchmark.go.
var benchmarkPatches = []Patch{
	{`b\.start = `, `b.tareStart(); $0`, 2},
	{`(b\.duration \+= .*\s+)runtime\.ReadMemStats\(&memStats\)`, `${1}b.tareStop()`, 1},
	{`b\.duration = 0`, `$0; b.tareReset()`, 1},
	{`(p < numProcs; p\+\+ \{\s+)go func\(\) \{`, `${1}b.tareSpawn(numProcs, func() {`, 1},
	{`(body\(pb\)\s+\})\(\)`, `${1})`, 1},
	{`if sub\.run1\(\) \{`, `if !sub.tareServe() && sub.run1() {`, 1},
}

// startPatch adds a method that says when the timer last started. Since Go 1.23 that time
// has a type of its own, which on Windows is no date; no process is frozen there.
func startPatch(source []byte, goos string) []Patch {
	started := "b.start"
	switch {
	case goos == "windows":
		started = "time.Time{}"
	case bytes.Contains(source, []byte("b.start = highPrecisionTimeNow()")):
		started = "b.start.now"
	}
	return []Patch{{`\z`, "\nfunc (b *B) tareStarted() time.Time { return " + started + " }\n", 1}}
}

// loopPatches returns the patches for b.Loop in the given benchmark.go. Go 1.24 brought
// that, and its first two releases count their iterations in another field.
func loopPatches(source []byte) []Patch {
	if !bytes.Contains(source, []byte("func (b *B) Loop() bool")) {
		return nil
	}
	rewind := "b.loop.n, b.loop.i, b.loop.done = 0, 0, false"
	if bytes.Contains(source, []byte("b.loopN = 0")) {
		rewind = "b.loopN = 0"
	}
	// Loop must stay small enough to be inlined.
	return []Patch{
		{`return b\.loopSlowPath\(\)`, `return b.tareSlowPath()`, 1},
		{`\z`, "\n//go:noinline\nfunc (b *B) tareSlowPath() bool { " +
			"return b.tareLoop((*B).loopSlowPath, func(b *B) { " + rewind + " }) }\n", 1},
	}
}
