package samecode

import (
	"bytes"
	"debug/elf"
	"slices"
	"strings"
)

// Identical reports whether two binaries load the same bytes:
// every function, initialiser, constant and variable. Only what describes the build and
// the source's lines may differ. It reports false for anything but ELF files.
func Identical(pathA, pathB string) bool {
	a, okA := loaded(pathA)
	b, okB := loaded(pathB)
	return okA && okB && slices.EqualFunc(a, b, func(x, y segment) bool {
		return x.name == y.name && x.size == y.size && bytes.Equal(x.data, y.data)
	})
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

func loaded(path string) (segments []segment, ok bool) {
	file, err := elf.Open(path)
	if err != nil {
		return nil, false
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
				return nil, false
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
	return segments, len(segments) > 0
}
