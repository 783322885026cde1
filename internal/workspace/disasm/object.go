package disasm

import (
	"bytes"
	"cmp"
	"debug/elf"
	"debug/macho"
	"debug/pe"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
)

// ErrArchitecture is the error for a binary whose instructions cannot be decoded.
var ErrArchitecture = errors.New("it is for neither amd64 nor arm64")

// An object is what is needed of an executable file, whatever its format.
type object struct {
	arch    string // empty if it is none of those known
	text    section
	tables  [][]byte // where the table of functions may lie, the likeliest first
	symbols []symbol // by address; none if it is stripped
}

type section struct {
	address uint64
	data    []byte
}

type symbol struct {
	name          string
	address, size uint64
}

func readObject(path string) (*object, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("it cannot be read: %w", errors.Unwrap(err))
	}
	o := new(object)
	if f, err := elf.NewFile(bytes.NewReader(content)); err == nil {
		o.readELF(f)
	} else if f, err := macho.NewFile(bytes.NewReader(content)); err == nil {
		o.readMachO(f)
	} else if f, err := pe.NewFile(bytes.NewReader(content)); err == nil {
		o.readPE(f)
	} else {
		return nil, errors.New("it is not an ELF, Mach-O or PE file")
	}
	if o.arch == "" {
		return nil, ErrArchitecture
	}
	// The table has no section of its own in PE, nor after some C linkers.
	o.tables = append(o.tables, content)
	return o, nil
}

// addSection keeps a section if it is the code or the table. One that cannot be read stays empty.
func (o *object) addSection(name string, address uint64, read func() ([]byte, error)) {
	switch {
	case name == ".text" || name == "__text":
		o.text.address = address
		o.text.data, _ = read()
	case strings.HasSuffix(name, "gopclntab"):
		data, _ := read()
		o.tables = append(o.tables, data)
	}
}

func (o *object) readELF(f *elf.File) {
	o.arch = map[elf.Machine]string{elf.EM_X86_64: "amd64", elf.EM_AARCH64: "arm64"}[f.Machine]
	for _, s := range f.Sections {
		o.addSection(s.Name, s.Addr, s.Data)
	}
	symbols, _ := f.Symbols() // an error means that there are none
	for _, s := range symbols {
		o.symbols = append(o.symbols, symbol{s.Name, s.Value, s.Size})
	}
	o.sortSymbols(true)
}

func (o *object) readMachO(f *macho.File) {
	const debugging = 0xe0 // the bits of a symbol's type that make it a note for debuggers
	o.arch = map[macho.Cpu]string{macho.CpuAmd64: "amd64", macho.CpuArm64: "arm64"}[f.Cpu]
	for _, s := range f.Sections {
		o.addSection(s.Name, s.Addr, s.Data)
	}
	for _, s := range cmp.Or(f.Symtab, new(macho.Symtab)).Syms {
		if s.Sect != 0 && s.Type&debugging == 0 {
			o.symbols = append(o.symbols, symbol{name: strings.TrimPrefix(s.Name, "_"), address: s.Value})
		}
	}
	o.sortSymbols(false)
}

func (o *object) readPE(f *pe.File) {
	header, ok := f.OptionalHeader.(*pe.OptionalHeader64)
	if !ok {
		return
	}
	o.arch = map[uint16]string{pe.IMAGE_FILE_MACHINE_AMD64: "amd64", pe.IMAGE_FILE_MACHINE_ARM64: "arm64"}[f.Machine]
	start := func(s *pe.Section) uint64 { return header.ImageBase + uint64(s.VirtualAddress) }
	for _, s := range f.Sections {
		o.addSection(s.Name, start(s), s.Data)
	}
	for _, s := range f.Symbols {
		n := int(s.SectionNumber)
		if n >= 1 && n <= len(f.Sections) {
			o.symbols = append(o.symbols, symbol{name: s.Name, address: start(f.Sections[n-1]) + uint64(s.Value)})
		}
	}
	o.sortSymbols(false)
}

// pool matches the symbols that only mark where sections, strings, types and other nameless things begin or end.
var pool = regexp.MustCompile(`\*$|^go:(funcdesc|\w+fips)|^runtime\.e?(rodata|types|(noptr)?(data|bss))$`)

// sortSymbols puts the largest of those at one address last, and drops the pools. It drops them
// all if none is Go's, since a stripped binary may keep a few for the system's loader.
func (o *object) sortSymbols(sized bool) {
	writable := slices.IndexFunc(o.symbols, func(s symbol) bool { return s.name == "runtime.noptrdata" })
	if writable < 0 {
		o.symbols = nil
		return
	}
	start := o.symbols[writable].address
	o.symbols = slices.DeleteFunc(o.symbols, func(s symbol) bool { return pool.MatchString(s.name) })
	slices.SortFunc(o.symbols, func(a, b symbol) int {
		return cmp.Or(cmp.Compare(a.address, b.address), cmp.Compare(a.size, b.size), cmp.Compare(a.name, b.name))
	})
	if !sized {
		o.guessSizes(start)
	}
}

// guessSizes makes each variable, from an address on, reach to the next. A constant
// gets only its first byte, since nameless ones lie between the constants.
func (o *object) guessSizes(variables uint64) {
	for i, s := range o.symbols {
		o.symbols[i].size = 1
		if s.address >= variables && i+1 < len(o.symbols) {
			o.symbols[i].size = o.symbols[i+1].address - s.address
		}
	}
}
