package samecode

import (
	"debug/elf"
	"reflect"
	"slices"
	"strings"
)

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
