package asm

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tare/tare/internal/workspace/disasm"
)

// mark marks the instructions of a whole function, and returns those worth reading: all but
// the padding, and the calls that the compiler's own checks make when they fail.
func mark(code []instruction) []instruction {
	failures := markChecks(code)
	var kept []instruction
	var padding int // samples
	for i, in := range code {
		switch {
		case failures[i]:
		case in.Kind == disasm.Nop:
			padding += in.samples
		default:
			in.samples, padding = in.samples+padding, 0
			kept = append(kept, in)
		}
	}
	for i, in := range kept {
		if in.Kind == disasm.Call || in.Kind == disasm.Jump && in.Symbol != "" {
			kept[i].mark = Call
		} else if in.Kind == disasm.Divide {
			kept[i].mark = Division
		}
	}
	markSpills(kept)
	return kept
}

var (
	// failedCheck matches what is called for an index, a divisor or a shift that is out of range, or a stack that is full.
	failedCheck = regexp.MustCompile(`^runtime\.(panic|morestack)`)
	// failedBounds matches those for an index: panicBounds in recent releases, and the others before.
	failedBounds = regexp.MustCompile(`^runtime\.panic(Bounds|Index|Slice)`)
)

// markChecks marks the bounds checks, and returns the indices of the instructions that
// run only after some check has failed. Their samples go to the branch of that check.
func markChecks(code []instruction) map[int]bool {
	failures := make(map[int]bool)
	for i, in := range code {
		if in.Kind != disasm.Branch || in.Target < 0 {
			continue
		}
		for _, next := range []int{indexAt(code, in.Target), i + 1} {
			path, callee := failure(code, next)
			for _, j := range path {
				code[i].samples, code[j].samples = code[i].samples+code[j].samples, 0
				failures[j] = true
			}
			if failedBounds.MatchString(callee) {
				code[i].mark = Bounds
				markCompare(code[:i+1])
			}
		}
	}
	return failures
}

// failure follows the code from an index, if that leads straight to the call for a failed check.
func failure(code []instruction, i int) (path []int, callee string) {
	const longest = 64 // instructions, more than it takes to save and restore every argument; guards against endless loops
	for i < len(code) && len(path) < longest {
		in := code[i]
		path = append(path, i)
		switch {
		case !in.Kind.Transfers():
			i++
		case in.Kind == disasm.Jump && callee != "":
			return path, callee // with a larger stack, the function starts again
		case in.Kind == disasm.Jump && in.Target >= 0:
			i = indexAt(code, in.Target)
		case in.Kind != disasm.Call || !failedCheck.MatchString(in.Symbol):
			return nil, ""
		case strings.Contains(in.Symbol, "morestack"):
			i, callee = i+1, in.Symbol
		default:
			return path, in.Symbol
		}
	}
	return nil, ""
}

// markCompare marks the compare on which the last instruction, a bounds check, branches.
func markCompare(code []instruction) {
	branch := code[len(code)-1]
	if strings.Contains(branch.Form, ",") {
		return // it tests a register itself, as CBZ does
	}
	for i := len(code) - 2; i >= 0 && !code[i].Kind.Transfers(); i-- {
		if code[i].Kind == disasm.Compare {
			code[i].mark = Bounds
			return
		}
	}
}

var (
	// slotOperand matches a place on the stack, and says whether it is the last operand.
	slotOperand = regexp.MustCompile(` (-?\w*)\(R?SP\)(,|$)`)
	// pair matches arm64's loads and stores of two registers.
	pair = regexp.MustCompile(`^F?(LD|ST)P`)
	// notSaved matches a store of a constant, of a register that is always zero, or of the caller's frame and return address.
	notSaved = regexp.MustCompile(`^\S+ \(?(\$|(X15|ZR|BP|R29|R30),)`)
)

// slots returns the offsets of the words on the stack that an instruction uses, and whether it stores to them.
func slots(in instruction) (offsets []int64, stores bool) {
	const word = 8
	match := slotOperand.FindStringSubmatch(in.Form)
	if match == nil || strings.HasPrefix(in.Form, "LEA") {
		return nil, false
	}
	offset, _ := strconv.ParseInt(match[1], 0, 64) // none is zero
	offsets = []int64{offset}
	if pair.MatchString(in.Form) {
		offsets = append(offsets, offset+word)
	}
	return offsets, in.Kind == disasm.Move && match[2] == ""
}

// markSpills marks the stores of registers to the stack that are read again, and the loads
// that read them. Arguments for a call, and values whose address is taken, mostly are not.
func markSpills(code []instruction) {
	saved, read := make(map[int64]bool), make(map[int64]bool)
	saves := func(in instruction, stores bool) bool { return stores && !notSaved.MatchString(in.Form) }
	for _, in := range code {
		offsets, stores := slots(in)
		for _, offset := range offsets {
			saved[offset] = saved[offset] || saves(in, stores)
			read[offset] = read[offset] || !stores
		}
	}
	for i, in := range code {
		offsets, stores := slots(in)
		switch {
		case in.Kind != disasm.Move || !slices.ContainsFunc(offsets, func(o int64) bool { return saved[o] && read[o] }):
		case saves(in, stores):
			code[i].mark = Spill
		case !stores:
			code[i].mark = Reload
		}
	}
}
