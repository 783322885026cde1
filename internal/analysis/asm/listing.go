package asm

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/gosource"
	"github.com/tare/tare/internal/workspace/disasm"
)

// A listing is the code of a function on one side.
type listing struct {
	name    string
	source  Source // of the first instruction that is its own
	code    []instruction
	summary *Summary
}

// An instruction is one with its samples and its line.
type instruction struct {
	disasm.Instruction
	mark    Mark
	samples int
	share   float64
	source  Source
}

// list returns the code of a function, or nil if the binary lacks it.
func (p *profile) list(name string) *listing {
	f, known := p.binary.Lookup(name)
	if !known {
		return nil
	}
	var code []instruction
	for _, in := range p.binary.Instructions(f) {
		code = append(code, instruction{Instruction: in})
	}
	if len(code) == 0 {
		return nil
	}
	in := cmp.Or(p.functions[name], new(sampled))
	for offset, n := range in.offsets {
		code[indexAt(code, offset)].samples += n
	}
	p.quote(name, code, in.frames)
	first := slices.IndexFunc(code, func(in instruction) bool { return in.source.Inlined == "" })
	l := &listing{name: name, source: code[max(first, 0)].source, code: mark(code)}
	l.summary = &Summary{Samples: in.total, Share: p.share(in.total)}
	for i, in := range l.code {
		l.code[i].share = p.share(in.samples)
		l.summary.add(&in)
	}
	return l
}

// indexAt returns the index of the last instruction that starts at or before an offset, or else of the first.
func indexAt(code []instruction, offset int) int {
	i, _ := slices.BinarySearchFunc(code, offset+1, func(in instruction, offset int) int { return in.Offset - offset })
	return max(i-1, 0)
}

// quote gives each instruction its source. The binary knows every instruction's line, and the
// source knows whose line that is. Where the source is missing, the samples may know.
func (p *profile) quote(name string, code []instruction, frames map[int][]profdiff.Frame) {
	functions := make(map[gosource.Position]string)
	calledAt := make(map[int]int) // by index
	for _, offset := range slices.Sorted(maps.Keys(frames)) {
		inner, outer := frames[offset][0], frames[offset][len(frames[offset])-1]
		functions[inner.Position] = inner.Function
		if inner.Inlined && outer.Function == name {
			calledAt[indexAt(code, offset)] = outer.Line
		}
	}
	frameOf := func(in instruction) profdiff.Frame {
		at := gosource.Position{File: in.File, Line: in.Line}
		return profdiff.Frame{Function: cmp.Or(functions[at], name), Position: at}
	}
	// A function that has no frame may start with inlined code, but its returns are its own.
	exit := slices.IndexFunc(code, func(in instruction) bool { return in.Kind == disasm.Return })
	_, own := p.Quote(frameOf(code[max(exit, 0)]))
	for i, in := range code {
		frame := frameOf(in)
		source, declared := p.Quote(frame)
		if declared != "" && declared != own {
			source.Inlined, source.InlinedAt = declared, calledAt[i]
		} else if declared == "" && frame.Function != name {
			source.Inlined, source.InlinedAt = profdiff.Declared(frame.Function), calledAt[i]
		}
		code[i].source = source
	}
}
