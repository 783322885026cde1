package benchtext

import (
	"strconv"
	"strings"
)

// Names tells a benchmark's name from the GOMAXPROCS that go test appends to it.
//
// One name does not suffice: at GOMAXPROCS=1 nothing is appended, and a
// sub-benchmark may end in a number of its own, as Get/size-8 does. But go test
// runs every benchmark at the same values, so the other names in a file tell.
type Names struct {
	all      map[string]bool
	extended map[string]bool // names that others extend with a number
	sized    map[string]bool // stems that have a number which no machine would give
	proven   map[int]bool    // numbers that are certainly GOMAXPROCS somewhere
	bare     bool            // some name has no GOMAXPROCS, so it ran at 1
	uniform  bool            // every name ends in the same number
}

// Names gathers what the names in f say about each other.
func (f *File) Names() *Names {
	n := &Names{all: map[string]bool{}, extended: map[string]bool{}, sized: map[string]bool{}, proven: map[int]bool{}}
	for _, s := range f.Series {
		n.all[s.Name] = true
	}
	numbers := make(map[int]bool)
	for name := range n.all {
		stem, number := cutNumber(name)
		numbers[number] = true
		switch {
		case number < 2:
			n.bare = true
		case n.certain(stem):
			n.proven[number], n.extended[stem] = true, true
		case number > 512 || number > 64 && number%8 != 0:
			n.sized[stem], n.bare = true, true
		}
	}
	n.uniform = len(numbers) == 1 && len(n.all) > 1
	return n
}

// certain reports whether a number after stem can only be GOMAXPROCS: a
// function's name has no hyphen, and a stem that ran by itself is a whole name.
func (n *Names) certain(stem string) bool { return !strings.Contains(stem, "/") || n.all[stem] }

// Split returns the benchmark's own name and its GOMAXPROCS.
func (n *Names) Split(full string) (name string, procs int) {
	stem, number := cutNumber(full)
	switch {
	case number < 2:
		if number == 1 && !strings.Contains(stem, "/") {
			return stem, 1 // go test omits it, but other programs do not
		}
	case n.uniform, n.certain(stem):
		return stem, number
	case n.extended[full], n.sized[stem]:
	case n.proven[number], !n.bare:
		return stem, number
	}
	return full, 1
}

// cutNumber splits off a final hyphen and number. Without one, the number is zero.
func cutNumber(name string) (stem string, number int) {
	if i := strings.LastIndexByte(name, '-'); i >= 0 && i+1 < len(name) && name[i+1] > '0' && isCount(name[i+1:]) {
		if number, err := strconv.Atoi(name[i+1:]); err == nil {
			return name[:i], number
		}
	}
	return name, 0
}
