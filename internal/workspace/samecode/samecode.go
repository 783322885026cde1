// Package samecode tells whether two binaries hold the same machine code: as a
// whole, or in one function, wherever their linker happened to put it.
package samecode

import (
	"debug/elf"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/tare/tare/internal/workspace/disasm"
)

// A Pair is two binaries whose functions can be compared one by one.
type Pair struct {
	a, b     *disasm.Binary
	compared map[string]Likeness
}

// Open reads two binaries. It returns nil unless both have a symbol table,
// and both are for amd64 or both for arm64.
func Open(pathA, pathB string) *Pair {
	a, errA := disasm.Open(pathA)
	b, errB := disasm.Open(pathB)
	if errA != nil || errB != nil || a.Stripped() || b.Stripped() || a.Arch != b.Arch {
		return nil
	}
	return &Pair{a, b, make(map[string]Likeness)}
}

// A Likeness is how a function compares between two binaries.
type Likeness int

// The likenesses, from least alike to most.
const (
	Differs Likeness = iota // or only one binary has it
	Unknown                 // neither has it, or they cannot be read
	Shifted                 // the same instructions, at another place in a cache line
	Same
)

var initialiser = regexp.MustCompile(`\.init(\.\d+)?$`)

// Compare compares the function that a profile gives the name. A nil Pair knows none.
func (p *Pair) Compare(name string) Likeness {
	if p == nil || initialiser.MatchString(name) {
		return Unknown
	}
	if _, ok := p.compared[name]; !ok {
		p.compared[name] = p.compare(name)
	}
	return p.compared[name]
}

func (p *Pair) compare(name string) Likeness {
	const cacheLine = 64
	a, inA := p.a.Lookup(name)
	b, inB := p.b.Lookup(name)
	switch {
	case !inA && !inB:
		return Unknown
	case inA != inB || !slices.EqualFunc(p.a.Instructions(a), p.b.Instructions(b), sameInstruction):
		return Differs
	case a.Entry%cacheLine != b.Entry%cacheLine:
		return Shifted
	}
	return Same
}

// sameInstruction takes all constants that have no name, such as strings and types, to be the same.
func sameInstruction(a, b disasm.Instruction) bool {
	return a.Offset == b.Offset && a.Form == b.Form && a.Target == b.Target && a.Symbol == b.Symbol && a.Within == b.Within
}

// Identical reports whether two binaries load the same bytes:
// every function, initialiser, constant and variable. Only what describes the build and
// the source's lines may differ. It reports false for anything but ELF files.
func Identical(pathA, pathB string) bool {
	a := loaded(pathA)
	return len(a) > 0 && reflect.DeepEqual(a, loaded(pathB))
}

// A segment is a section that a running program has in its memory.
type segment struct {
	name string
	size uint64
	data []byte
}

// describesBuild reports whether a section or a symbol holds the paths of the source, its
// line numbers, or a hash or the size of those.
func describesBuild(name string) bool {
	return strings.HasPrefix(name, ".note.") || slices.Contains([]string{
		".gopclntab", ".gosymtab", ".go.buildinfo", ".go.module", ".go.fipsinfo", "runtime.firstmoduledata",
	}, name)
}

// loaded returns the segments of a binary, or none if it cannot be read.
func loaded(path string) (segments []segment) {
	file, err := elf.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	symbols, _ := file.Symbols() // without them, nothing is excused
	symbols = slices.DeleteFunc(symbols, func(s elf.Symbol) bool { return !describesBuild(s.Name) })
	for _, section := range file.Sections {
		if section.Flags&elf.SHF_ALLOC == 0 || describesBuild(section.Name) {
			continue
		}
		s := segment{name: section.Name, size: section.Size}
		if section.Type != elf.SHT_NOBITS {
			if s.data, err = section.Data(); err != nil {
				return nil
			}
		}
		for _, symbol := range symbols {
			start := symbol.Value - section.Addr
			if symbol.Value >= section.Addr && start+symbol.Size <= uint64(len(s.data)) {
				clear(s.data[start : start+symbol.Size])
			}
		}
		segments = append(segments, s)
	}
	return segments
}
