package tracesum

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/exp/trace"

	"github.com/tare/tare/internal/analysis/profdiff"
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
}

// stack digests each of the trace's stacks once. It returns nil if there is no stack.
func (m *machine) stack(t trace.Stack) *stack {
	if t == trace.NoStack {
		return nil
	}
	digested, ok := m.stacks[t]
	if !ok {
		var frames []Place
		for f := range t.Frames() {
			frames = append(frames, Place{f.Func, m.ownPath(f.File), int(f.Line)})
		}
		digested = digest(frames)
		m.stacks[t] = digested
	}
	return digested
}

// digest takes frames from the innermost outwards.
func digest(frames []Place) *stack {
	if len(frames) == 0 {
		return nil
	}
	s := &stack{root: frames[len(frames)-1]}
	s.sampled = slices.ContainsFunc(frames, func(f Place) bool { return f.Function == "runtime.asyncPreempt" })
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
		s.via, s.harness = frames[own-1].Function, isHarness(frames[own-1]) || profdiff.Package(frames[own-1].Function) == "runtime/trace"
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
	pkg := profdiff.Package(f.Function)
	return pkg == "runtime" || pkg == "sync" || pkg == "time" || pkg == "iter" ||
		strings.HasPrefix(pkg, "internal/") || strings.HasPrefix(pkg, "golang.org/x/sync/")
}

// standard holds the first elements of the standard library's import paths.
const standard = " archive bufio bytes cmp compress container context crypto database debug embed encoding errors expvar flag fmt go hash" +
	" html image index internal io iter log maps math mime net os path plugin reflect regexp runtime simd slices sort strconv strings" +
	" structs sync syscall testing text time unicode unique unsafe uuid vendor weak "

// isOwn reports whether f is in the program or a module that it uses.
func isOwn(f Place) bool {
	first, _, _ := strings.Cut(profdiff.Package(f.Function), "/")
	return f.Function != "" && !strings.Contains(standard, " "+first+" ") && !primitive(f) && !isHarness(f)
}

func isHarness(f Place) bool {
	return profdiff.Package(f.Function) == "testing" || path.Base(f.File) == "_testmain.go"
}

// isSystem reports whether a goroutine that starts at f serves the runtime or a profiler.
func isSystem(f Place) bool {
	switch profdiff.Package(f.Function) {
	case "runtime":
		return f.Function != "runtime.main" && f.Function != "runtime.corostart"
	case "runtime/trace", "runtime/pprof", "os/signal", "unique", "github.com/felixge/fgprof", "github.com/tare/tare/prof":
		return true
	}
	return false
}
