package asm

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/gosource"
	"github.com/tare/tare/internal/workspace/disasm"
)

// A pairing is an instruction by side. It is nil on a side that lacks it.
type pairing [2]*instruction

// text returns an instruction as it is shown.
func (in instruction) text() string {
	address := "data"
	switch {
	case in.Target >= 0:
		return strings.Replace(in.Form, disasm.Address, fmt.Sprintf("%#x", in.Target), 1)
	case in.Within > 0:
		address = fmt.Sprintf("%s+%d", short(in.Symbol), in.Within)
	case in.Symbol != "":
		address = short(in.Symbol)
	}
	if !strings.Contains(in.Form, disasm.Address+"(") {
		address += "(SB)"
	}
	return strings.Replace(in.Form, disasm.Address, address, 1)
}

// short drops the import path from the name of a function or a variable, and leaves the compiler's symbols alone.
func short(symbol string) string {
	if strings.HasPrefix(symbol, "go:") || strings.HasPrefix(symbol, "type:") {
		return symbol
	}
	return profdiff.Short(symbol)
}

var (
	register = regexp.MustCompile(`\b([ABCD][XLH]|[SD]IB?|BPB?|[RXYZKFV]\d+[BWL]?)\b`)
	// frameOffset matches a place in the stack frame, and frameSize a constant that is added to the stack pointer.
	frameOffset = regexp.MustCompile(`[-\w]*(\(R?SP\))`)
	frameSize   = regexp.MustCompile(`\$[-\w(<)]+(, R?SP\b)`)
	// serial matches the numbers that the compiler gives to closures, temporaries and jump tables, in the order that it meets them.
	serial = regexp.MustCompile(`(\.func|wrap|-range|stmp_|\.jump|\.)\d+\b`)
)

// essence returns what counts of an instruction in a difference. Variables count only if they are named.
func (in instruction) essence(named bool) string {
	form := frameSize.ReplaceAllString(frameOffset.ReplaceAllString(in.Form, "$1"), "$1")
	op, operands, _ := strings.Cut(form, " ")
	essence := fmt.Sprint(op, " ", register.ReplaceAllString(operands, "R"), " ", in.mark)
	if !named && !in.Kind.Transfers() {
		return essence
	}
	symbol := in.Symbol
	if !strings.HasPrefix(symbol, "$") { // the name of a floating-point constant is its value
		symbol = serial.ReplaceAllString(symbol, "$1")
	}
	return fmt.Sprint(essence, " ", symbol, " ", in.Within)
}

// align pairs the instructions of two sides. Without their registers many look alike, so it
// first pairs those that come from the same source too, and then what it can between them.
func align(sides [2]*listing, named bool) (pairs []pairing) {
	var essences, sourced [2][]string
	for side, l := range sides {
		for _, in := range l.code {
			essence := in.essence(named)
			essences[side], sourced[side] = append(essences[side], essence), append(sourced[side], essence+in.source.Code)
		}
	}
	if slices.Equal(essences[base], essences[head]) {
		sourced = essences
	}
	var matches [][2]int
	var from [2]int
	end := [2]int{len(essences[base]), len(essences[head])}
	for _, to := range append(common(sourced, from, end), end) {
		matches = append(append(matches, common(essences, from, to)...), to)
		from = [2]int{to[base] + 1, to[head] + 1}
	}

	from = [2]int{}
	for _, to := range matches {
		for i := from[base]; i < to[base]; i++ {
			pairs = append(pairs, pairing{base: &sides[base].code[i]})
		}
		for i := from[head]; i < to[head]; i++ {
			pairs = append(pairs, pairing{head: &sides[head].code[i]})
		}
		if to != end {
			pairs = append(pairs, pairing{&sides[base].code[to[base]], &sides[head].code[to[head]]})
		}
		from = [2]int{to[base] + 1, to[head] + 1}
	}
	return pairs
}

// common returns the indices of a common subsequence of a stretch of each of two lists. Stretches
// too long to compare at once go a window at a time, and the first half of each window's matches is kept.
func common(lists [2][]string, from, to [2]int) (matches [][2]int) {
	for {
		end := [2]int{min(from[base]+gosource.MostCommon, to[base]), min(from[head]+gosource.MostCommon, to[head])}
		found := gosource.Common(lists[base][from[base]:end[base]], lists[head][from[head]:end[head]])
		if end != to {
			found = found[:(len(found)+1)/2]
		}
		for _, match := range found {
			matches = append(matches, [2]int{from[base] + match[base], from[head] + match[head]})
		}
		switch {
		case end == to:
			return matches
		case len(found) == 0:
			from = end
		default:
			last := matches[len(matches)-1]
			from = [2]int{last[base] + 1, last[head] + 1}
		}
	}
}

// compare returns the difference between the sides of a function.
func compare(sides [2]*listing, named bool) Function {
	f := sides[head].function(Difference)
	f.Base, f.Head = sides[base].summary, sides[head].summary
	pairs := align(sides, named)
	for _, p := range pairs {
		if p[base] == nil {
			f.Added.add(p[head])
		} else if p[head] == nil {
			f.Removed.add(p[base])
		}
	}
	switch {
	case f.Added.Instructions+f.Removed.Instructions > 0:
		f.CallsAdded, f.CallsRemoved = moreCalls(sides[head], sides[base]), moreCalls(sides[base], sides[head])
		f.Rows = rows(pairs, true)
	case slices.ContainsFunc(pairs, func(p pairing) bool { return !sameOperands(p, sides) }):
		f.Shows = Equivalent
	default:
		f.Shows = Identical
	}
	return f
}

// sameOperands reports whether paired instructions have the same registers and offsets, and jump to the same instruction.
func sameOperands(p pairing, sides [2]*listing) bool {
	target := func(side int) int { return indexAt(sides[side].code, p[side].Target-1) }
	return p[base].Form == p[head].Form && target(base) == target(head)
}

// moreCalls returns the functions that l calls in more places than other does.
func moreCalls(l, other *listing) (callees []string) {
	name := func(in instruction) string { return cmp.Or(in.Symbol, Indirect) }
	unmatched := make(map[string]int)
	for _, in := range other.code {
		if in.mark == Call {
			unmatched[serial.ReplaceAllString(name(in), "$1")]++
		}
	}
	for _, in := range l.code {
		if in.mark != Call {
			continue
		}
		key := serial.ReplaceAllString(name(in), "$1")
		unmatched[key]--
		if unmatched[key] < 0 && !slices.Contains(callees, name(in)) {
			callees = append(callees, name(in))
		}
	}
	return callees
}

// Indirect is the callee of a call through an interface or a func value.
const Indirect = "(indirect)"
