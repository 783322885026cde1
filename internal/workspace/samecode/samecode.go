// Package samecode tells whether two binaries hold the same machine code: as a
// whole, or in one function, wherever their linker happened to put it.
package samecode

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"reflect"
	"regexp"
	"slices"
	"sort"
	"strings"
)

// A Pair is two binaries whose functions can be compared one by one.
type Pair struct{ a, b *image }

// Open reads two binaries. It returns nil unless both are ELF files that have a
// symbol table, for amd64 or for arm64.
func Open(pathA, pathB string) *Pair {
	a, okA := load(pathA)
	b, okB := load(pathB)
	if !okA || !okB || a.machine != b.machine {
		return nil
	}
	return &Pair{a, b}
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

// Compare compares the function that has the given symbol. A nil Pair knows none.
func (p *Pair) Compare(symbol string) Likeness {
	const cacheLine = 64
	if p == nil {
		return Unknown
	}
	if _, ok := p.b.functions[symbol+".abi0"]; ok && p.b.functions[symbol].code == nil {
		symbol += ".abi0" // assembly, which a stack trace names without that
	}
	a, inA := p.a.functions[symbol]
	b, inB := p.b.functions[symbol]
	same := sameAMD64
	if p.a.machine == elf.EM_AARCH64 {
		same = sameARM64
	}
	switch {
	case !inA && !inB:
		return Unknown
	case len(a.code) != len(b.code) || !same(a, b):
		return Differs
	case a.address%cacheLine != b.address%cacheLine:
		return Shifted
	}
	return Same
}

type image struct {
	machine   elf.Machine
	symbols   []elf.Symbol // by address
	textEnd   uint64
	functions map[string]function
}

type function struct {
	*image
	address uint64
	code    []byte
}

var initialiser = regexp.MustCompile(`\.init(\.\d+)?$`)

func load(path string) (*image, bool) {
	file, err := elf.Open(path)
	if err != nil {
		return nil, false
	}
	defer file.Close()
	symbols, err := file.Symbols()
	section := file.Section(".text")
	if err != nil || section == nil || file.Machine != elf.EM_X86_64 && file.Machine != elf.EM_AARCH64 {
		return nil, false
	}
	text, err := section.Data()
	if err != nil {
		return nil, false
	}
	slices.SortFunc(symbols, func(a, b elf.Symbol) int {
		return cmp.Or(cmp.Compare(a.Value, b.Value), cmp.Compare(a.Size, b.Size), cmp.Compare(a.Name, b.Name))
	})
	m := &image{machine: file.Machine, symbols: symbols, functions: make(map[string]function)}
	m.textEnd = section.Addr + section.Size
	for _, s := range symbols {
		start := s.Value - section.Addr
		if elf.ST_TYPE(s.Info) == elf.STT_FUNC && s.Value >= section.Addr && start+s.Size <= uint64(len(text)) &&
			!initialiser.MatchString(s.Name) {
			m.functions[s.Name] = function{m, s.Value, text[start : start+s.Size]}
		}
	}
	return m, len(m.functions) > 0
}

// A reference is an address, in terms that survive linking.
type reference struct {
	symbol string // empty for a constant that has no name
	offset uint64
}

// refer resolves the address that lies at a distance from f's start.
func (f function) refer(distance int64) (reference, bool) {
	address := f.address + uint64(distance)
	i := sort.Search(len(f.symbols), func(i int) bool { return f.symbols[i].Value > address })
	if i == 0 || i == len(f.symbols) {
		return reference{}, false
	}
	s := f.symbols[i-1]
	if address >= s.Value+s.Size || s.Name == "go:string.*" || s.Name == "go:func.*" || s.Name == "type:*" {
		// Strings, types and other constants lie in pools without names of their own.
		return reference{}, address >= f.textEnd
	}
	return reference{s.Name, address - s.Value}, true
}

// sameTarget reports whether two distances lead to the same place in one named symbol
// or, if unnamed is set, both to constants that have no name.
func sameTarget(a, b function, fromA, fromB int64, unnamed bool) bool {
	ra, okA := a.refer(fromA)
	rb, okB := b.refer(fromB)
	return okA && okB && ra == rb && (unnamed || ra.symbol != "")
}

// loadsConstant reports whether code ends with an opcode that the compiler uses on
// constants in memory: a LEA, a MOV, or one of two bytes, as those of SSE are.
func loadsConstant(code []byte) bool {
	const lea, mov, escape, rexMask, rex = 0x8d, 0x8b, 0x0f, 0xf8, 0x48
	if len(code) < 2 {
		return false
	}
	prefix, opcode := code[len(code)-2], code[len(code)-1]
	isMove := opcode == 0x10 || opcode == 0x28 || opcode == 0x6f || opcode == 0xb6 || opcode == 0xb7
	return prefix&rexMask == rex && (opcode == lea || opcode == mov) || prefix == escape && isMove
}

// sameAMD64 needs no disassembler: it asks that each byte that differs be part
// of a 32-bit displacement to the same thing, following a call, a jump or the
// operand byte that means "relative to the next instruction". Any number can look
// like a displacement to some unnamed constant, so that takes the right opcode too.
func sameAMD64(a, b function) bool {
	displacementAt := func(at int) bool {
		if at < 1 || at+4 > len(a.code) {
			return false
		}
		before := a.code[at-1]
		branch := before == 0xe8 || before == 0xe9 || before&0xf0 == 0x80 && at >= 2 && a.code[at-2] == 0x0f
		operand := before&0xc7 == 0x05
		if !branch && !operand {
			return false
		}
		unnamed := operand && loadsConstant(a.code[:at-1])
		da := int64(int32(binary.LittleEndian.Uint32(a.code[at:])))
		db := int64(int32(binary.LittleEndian.Uint32(b.code[at:])))
		// An immediate operand may lie between it and the instruction's end.
		return slices.ContainsFunc([]int{0, 1, 2, 4}, func(immediate int) bool {
			end := int64(at + 4 + immediate)
			return sameTarget(a, b, end+da, end+db, unnamed)
		})
	}
	for i := 0; i < len(a.code); i++ {
		if a.code[i] == b.code[i] {
			continue
		}
		back := slices.IndexFunc([]int{0, 1, 2, 3}, func(back int) bool { return displacementAt(i - back) })
		if back < 0 {
			return false
		}
		i += 3 - back
	}
	return true
}

// sameARM64 allows branches to differ if they reach the same thing, and so too
// the pairs of instructions that form an address from a page and an offset.
func sameARM64(a, b function) bool {
	const (
		branchMask, branch = 0x7c000000, 0x14000000
		pageMask, page     = 0x9f000000, 0x90000000
		pageBits           = 0x60ffffe0
		offsetBits         = 0x003ffc00
	)
	afterPage := false
	for at := 0; at+4 <= len(a.code); at += 4 {
		x, y := binary.LittleEndian.Uint32(a.code[at:]), binary.LittleEndian.Uint32(b.code[at:])
		target := func(word uint32) int64 { return int64(at) + int64(int32(word<<6)>>4) }
		switch {
		case x == y:
		case x&branchMask == branch && x>>26 == y>>26 && sameTarget(a, b, target(x), target(y), false):
		case x&pageMask == page && (x^y)&^pageBits == 0:
		case afterPage && (x^y)&^offsetBits == 0:
		default:
			return false
		}
		afterPage = x&pageMask == page
	}
	return true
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
