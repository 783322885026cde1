package tracesum

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/exp/trace"
)

// A stack is what matters of one stack in a trace.
type stack struct {
	root    Place
	inner   Place  // the innermost frame of the program's own, or else the innermost beyond the runtime
	outer   Place  // the outermost frame of the program's own, if any
	via     string // the library function that inner called, unless that is a plain wait
	harness bool   // it is package testing, or the tracer, about its own business
	sampled bool   // a signal stopped it, and so it may be anywhere that it runs
	reason  Reason // what a goroutine that is parked here waits for, by the look of it

	// The last answers, which save looking them up for each event.
	wait    *wait
	started *group
	creator *stack // the key of started
}

// stacks digests each stack once. The trace's own are valid for one generation.
type stacks struct {
	seen    map[trace.Stack]*stack
	ownPath func(string) string
}

func (s stacks) forget() { clear(s.seen) }

// of returns nil if there is no stack.
func (s stacks) of(t trace.Stack) *stack {
	if t == trace.NoStack {
		return nil
	}
	digested, ok := s.seen[t]
	if !ok {
		var frames []Place
		for f := range t.Frames() {
			frames = append(frames, Place{f.Func, s.ownPath(f.File), int(f.Line)})
		}
		digested = digest(frames)
		s.seen[t] = digested
	}
	return digested
}

// digest takes frames from the innermost outwards.
func digest(frames []Place) *stack {
	if len(frames) == 0 {
		return nil
	}
	s := &stack{root: frames[len(frames)-1], sampled: slices.ContainsFunc(frames, func(f Place) bool { return f.Function == "runtime.asyncPreempt" })}
	caller := slices.IndexFunc(frames, func(f Place) bool { return !primitive(f) })
	if caller < 0 {
		s.inner, s.reason = s.root, reasonOf(frames)
		return s
	}
	s.inner, s.reason = frames[caller], reasonOf(frames[:caller])
	own := slices.IndexFunc(frames, isOwn)
	if own < 0 {
		// Of a library's own goroutine, the outermost frame says most.
		s.inner, s.via, s.harness = s.root, s.inner.Function, isHarness(s.root)
		return s
	}
	s.inner = frames[own]
	if own > caller {
		s.via, s.harness = frames[own-1].Function, isHarness(frames[own-1]) || packageOf(frames[own-1].Function) == "runtime/trace"
	}
	if s.via == "testing.(*B).RunParallel" {
		s.harness = false
	}
	for _, f := range frames[own:] {
		if isOwn(f) {
			s.outer = f
		}
	}
	return s
}

// reasonOf tells a wait from the functions that parked the goroutine.
func reasonOf(frames []Place) Reason {
	// The outermost decides: the collector, for one, waits on channels of its own.
	for _, f := range slices.Backward(frames) {
		switch name := f.Function; {
		case name == "runtime.GC" || strings.HasPrefix(name, "runtime.gc") || strings.HasPrefix(name, "runtime.mallocgc"):
			return Collection
		case strings.HasPrefix(name, "runtime.chansend"):
			return Send
		case strings.HasPrefix(name, "runtime.chanrecv"):
			return Receive
		case name == "runtime.selectgo":
			return Select
		case strings.Contains(name, "Mutex)."):
			return Lock
		case name == "sync.(*Cond).Wait":
			return Cond
		case name == "sync.(*WaitGroup).Wait":
			return Join
		case name == "time.Sleep":
			return Sleep
		case strings.HasSuffix(name, "pollWait"):
			return Network
		}
	}
	return Other
}

// primitive reports whether f is part of how goroutines start and wait, rather than why.
func primitive(f Place) bool {
	pkg := packageOf(f.Function)
	return pkg == "runtime" || pkg == "sync" || pkg == "time" || pkg == "iter" ||
		strings.HasPrefix(pkg, "internal/") || strings.HasPrefix(pkg, "golang.org/x/sync/")
}

// standard holds the first elements of the standard library's import paths.
const standard = " archive bufio bytes cmp compress container context crypto database debug embed encoding errors expvar flag fmt go hash" +
	" html image index internal io iter log maps math mime net os path plugin reflect regexp runtime simd slices sort strconv strings" +
	" structs sync syscall testing text time unicode unique unsafe uuid vendor weak "

// isOwn reports whether f is in the program or a module that it uses.
func isOwn(f Place) bool {
	first, _, _ := strings.Cut(packageOf(f.Function), "/")
	return f.Function != "" && !strings.Contains(standard, " "+first+" ") && !primitive(f) && !isHarness(f)
}

func isHarness(f Place) bool {
	return packageOf(f.Function) == "testing" || path.Base(f.File) == "_testmain.go"
}

// isSystem reports whether a goroutine that starts at f serves the runtime or a profiler.
func isSystem(f Place) bool {
	switch packageOf(f.Function) {
	case "runtime":
		return f.Function != "runtime.main" && f.Function != "runtime.corostart"
	case "runtime/trace", "runtime/pprof", "os/signal", "unique", "github.com/felixge/fgprof", "github.com/tare/tare/prof":
		return true
	}
	return false
}

func packageOf(function string) string {
	plain, _, _ := strings.Cut(function, "[")
	folders := strings.LastIndex(plain, "/") + 1
	pkg, _, _ := strings.Cut(function[folders:], ".")
	return function[:folders+len(pkg)]
}
