package asm

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/distinct"
	"github.com/tare/tare/internal/workspace/disasm"
)

// The sides. One revision is a head without a base.
const base, head = 0, 1

const (
	mostHot      = 3    // functions; keeps the listings from hiding the rest of the report
	mostNamed    = 6    // does the same for the functions of the causes
	leastShare   = 0.01 // of a side's samples; keeps a function that is not worth reading from being hot
	leastSamples = 5    // keeps a function that was hit by chance from being hot
	muchC        = 0.2  // of a side's samples; keeps a few calls of C from getting a warning
)

// A Request says whose instructions to list.
type Request struct {
	Subject string   // the name of the benchmark or the program, for warnings
	Sides   [2]*Side // a base, or nil, and a head
	Rivals  bool     // the sides run different functions, so they are not compared
	Named   []string // the declarations that the causes name, the likeliest first

	// Focus, if not nil, keeps only the samples whose stacks have a function that it accepts.
	Focus func(function string) bool
}

// A lister is one answer to a Request in the making.
type lister struct {
	Request
	profiles  [2]*profile // nil where a side cannot be read
	functions []Function
	warnings  []result.Diagnostic
}

// List returns the hot code of each side or, for two versions of the same functions,
// how it differs. The warnings say what is missing.
func List(r Request) ([]Function, []result.Diagnostic) {
	l := &lister{Request: r}
	for side := range r.Sides {
		l.read(side)
	}
	if l.profiles[base] != nil && l.profiles[head] != nil && !r.Rivals {
		l.compare()
	} else {
		for side := range l.profiles {
			for _, name := range l.hottest(mostHot, side) {
				l.addHot(side, l.list(side, name))
			}
		}
	}
	return l.functions, l.warnings
}

func (l *lister) warn(code, message, remedy string) {
	l.warnings = distinct.Append(l.warnings, result.Diagnostic{Code: code, Message: message, Remedy: remedy})
}

func (l *lister) read(side int) {
	if l.Sides[side] == nil {
		return
	}
	var where string
	if l.Sides[base] != nil {
		where = [...]string{base: " in base", head: " in head"}[side]
	}
	p, err := read(l.Sides[side], l.Focus)
	if err != nil {
		remedy := "list its instructions with go tool pprof -disasm and a saved profile; if this Go is newer than tare, upgrade tare"
		if errors.Is(err, disasm.ErrArchitecture) {
			remedy = "build for one of those, or list its instructions with go tool pprof -disasm and a saved profile"
		}
		l.warn("asm-unreadable", fmt.Sprintf("the binary%s cannot be disassembled: %v", where, err), remedy)
		return
	}
	l.profiles[side] = p
	if len(l.hottest(1, side)) == 0 {
		l.warn("asm-no-samples", l.Subject+" has too few CPU samples in your own code"+where+" to tell which instructions are hot",
			"if it mostly waits, see the causes; otherwise give it more -time")
	}
	if p.binary.Stripped() {
		l.warn("asm-stripped", "the instructions of a stripped binary name no variables, so a change of variable does not show",
			"build it without -ldflags=-s")
	}
	if p.share(p.inC) >= muchC {
		l.warn("asm-cgo", l.Subject+" spends much of its time in calls of C, whose instructions Go's profiles do not show",
			"see those with the system's profiler, such as perf annotate")
	}
}

// ranked returns the functions that weigh enough on some of the sides, the heaviest first.
func (l *lister) ranked(weigh func(*sampled) int, sides ...int) []string {
	shares := make(map[string]float64)
	for _, side := range sides {
		p := cmp.Or(l.profiles[side], new(profile))
		for name, f := range p.functions {
			n := weigh(f)
			if n >= leastSamples && p.share(n) >= leastShare {
				shares[name] = max(shares[name], p.share(n))
			}
		}
	}
	return slices.SortedFunc(maps.Keys(shares), func(a, b string) int {
		return cmp.Or(cmp.Compare(shares[b], shares[a]), cmp.Compare(a, b))
	})
}

// hottest returns at most so many of the functions that take most time, with the libraries that they call.
func (l *lister) hottest(most int, sides ...int) []string {
	names := l.ranked(func(f *sampled) int { return f.own }, sides...)
	return names[:min(len(names), most)]
}

// list returns the code of a function on a side, or nil, and warns if some of it cannot be decoded.
func (l *lister) list(side int, name string) *listing {
	code := l.profiles[side].list(name)
	if code != nil && slices.ContainsFunc(code.code, func(in instruction) bool { return in.Kind == disasm.Unknown }) {
		l.warn("asm-undecoded", profdiff.Short(name)+" has instructions that tare cannot decode, which are shown as ? and their bytes",
			"read the source beside them, or use the system's objdump")
	}
	return code
}

func (l *listing) function(shows Shows) Function {
	return Function{Name: l.name, File: l.source.File, Line: l.source.Line, Shows: shows}
}

// addHot adds the hot code of a function on one side, if there is any.
func (l *lister) addHot(side int, code *listing) {
	if code == nil || code.summary.Samples == 0 {
		return
	}
	pairs := make([]pairing, len(code.code))
	for i := range pairs {
		pairs[i][side] = &code.code[i]
	}
	f := code.function(Hot)
	f.Rows = rows(pairs, false)
	if side == base {
		f.Base = code.summary
	} else {
		f.Head = code.summary
	}
	l.functions = append(l.functions, f)
}

// compare adds the functions that hold the code of the causes. If none of those
// differs it adds the hot ones that do and, failing that, says of the hottest that they do not.
func (l *lister) compare() {
	var named []string
	for _, declared := range l.Named {
		named = distinct.Append(named, l.holders(declared)...)
	}
	var done [][2]string
	add := func(names []string, most int, keepSame bool) (differ int) {
		for _, name := range names {
			pair := l.versions(name)
			if differ == most || slices.Contains(done, pair) {
				continue
			}
			changed := l.addCompared(pair, keepSame)
			if changed {
				differ++
			}
			if changed || keepSame {
				done = append(done, pair)
			}
		}
		return differ
	}
	if add(named, mostNamed, true) > 0 {
		return
	}
	hot := l.ranked(func(f *sampled) int { return f.total }, base, head)
	if add(distinct.Append(l.hottest(len(hot), base, head), hot...), mostHot, false) == 0 {
		add(l.hottest(mostHot, base, head), mostHot, true)
	}
}

// holders returns the functions in which a declaration's code ran: itself, its closures
// and instances, and those that it was inlined into. If it hardly ran, as code that only
// allocates or waits may, that is any one in which it has a sample, or else itself.
func (l *lister) holders(declared string) []string {
	names := l.ranked(func(f *sampled) int { return f.owners[declared] }, base, head)
	if len(names) > 0 {
		return names[:min(len(names), mostHot)]
	}
	for _, p := range l.profiles {
		for _, name := range slices.Sorted(maps.Keys(p.functions)) {
			if p.functions[name].owners[declared] > 0 {
				return []string{name}
			}
		}
	}
	return []string{declared}
}

// versions returns the name of a function on each side. An edit may renumber a closure or
// give a generic function another instance, so one that ran on one side only is paired
// with one of the same declaration that ran only on the other.
func (l *lister) versions(name string) [2]string {
	names := [2]string{name, name}
	for side, p := range l.profiles {
		if p.functions[name] != nil {
			continue
		}
		for _, other := range l.ranked(func(f *sampled) int { return f.total }, side) {
			if l.profiles[1-side].functions[other] == nil && profdiff.Declared(other) == profdiff.Declared(name) &&
				profdiff.IsClosure(other) == profdiff.IsClosure(name) {
				names[side] = other
				break
			}
		}
	}
	return names
}

// addCompared adds how a function differs, or its hot code if only one side has it, and reports
// whether it added either. With keepSame it adds a function that does not differ too.
func (l *lister) addCompared(names [2]string, keepSame bool) (changed bool) {
	sides := [2]*listing{l.list(base, names[base]), l.list(head, names[head])}
	if sides[base] == nil || sides[head] == nil {
		before := len(l.functions)
		l.addHot(base, sides[base])
		l.addHot(head, sides[head])
		return len(l.functions) > before
	}
	f := compare(sides, !l.profiles[base].binary.Stripped() && !l.profiles[head].binary.Stripped())
	if f.Shows == Difference || keepSame {
		l.functions = append(l.functions, f)
	}
	return f.Shows == Difference
}
