package asm

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/workspace/disasm"
)

// A Side is a binary, and CPU profiles of it in any layouts.
type Side struct {
	Path     string
	Profiles []*profdiff.File

	// Owner returns the user's declaration that holds a frame, or nothing if there is none.
	Owner func(profdiff.Frame) string
	// Quote returns a frame's line, and the name of the declaration that holds it, as far as those can be had.
	Quote func(profdiff.Frame) (line Source, declared string)
}

// A profile is where the samples of a side fell in its code.
type profile struct {
	*Side
	binary    *disasm.Binary
	functions map[string]*sampled // those that hold some of the user's code
	total     int
	inC       int // the samples in calls of C
}

// sampled is the samples of a function.
type sampled struct {
	total   int                      // with all that it calls
	own     int                      // with only the libraries that it calls
	owners  map[string]int           // by the declarations that it has the code of
	offsets map[int]int              // by offset, at the innermost call if it is recursive
	frames  map[int][]profdiff.Frame // by offset
}

var errOtherBinary = errors.New("its profiles do not fit its code")

// read opens a side's binary and places its samples: those whose stacks match focus, unless that is nil.
func read(side *Side, focus func(function string) bool) (*profile, error) {
	binary, err := disasm.Open(side.Path)
	if err != nil {
		return nil, err
	}
	p := &profile{Side: side, binary: binary, functions: make(map[string]*sampled)}
	layouts := map[string]*disasm.Binary{side.Path: binary}
	for _, file := range side.Profiles {
		// Each layout has the same functions at other addresses.
		path := cmp.Or(file.Executable(), side.Path)
		if layouts[path] == nil {
			if layouts[path], err = disasm.Open(path); err != nil {
				return nil, err
			}
		}
		samples := file.Samples()
		shift, ok := loadShift(layouts[path], samples)
		if !ok {
			return nil, errOtherBinary
		}
		for _, s := range samples {
			if focus == nil || through(s, focus) {
				p.add(s, layouts[path], shift)
			}
		}
	}
	return p, nil
}

func through(s profdiff.Sample, match func(function string) bool) bool {
	return slices.ContainsFunc(s.Sites, func(site profdiff.Site) bool {
		return slices.ContainsFunc(site.Frames, func(f profdiff.Frame) bool { return match(f.Function) })
	})
}

// loadShift returns how far from its own addresses a binary was loaded, as a position-independent
// one is. That is a whole number of pages, so a sample in a function no larger than a page tells it,
// in the same way on every system. It is not ok unless most samples agree, as they do if b took them.
func loadShift(b *disasm.Binary, samples []profdiff.Sample) (shift uint64, ok bool) {
	const page = 4096
	votes, voters := make(map[uint64]int), 0
	for _, s := range samples {
		for _, site := range s.Sites {
			f, known := b.Lookup(site.Frames[0].Symbol)
			if !known || f.End-f.Entry > page {
				continue
			}
			voters++
			within := (site.Address - f.Entry) % page
			if within < f.End-f.Entry {
				votes[site.Address-f.Entry-within]++
			}
		}
	}
	for shift, n := range votes {
		if 2*n > voters {
			return shift, true
		}
	}
	return 0, voters == 0
}

func (p *profile) add(s profdiff.Sample, layout *disasm.Binary, shift uint64) {
	p.total += s.Count
	if through(s, func(function string) bool { return function == "runtime.cgocall" }) {
		p.inC += s.Count
	}
	var seen []string
	for _, site := range s.Sites {
		f, known := layout.At(site.Address - shift)
		owners := p.owners(site)
		if !known || len(owners) == 0 || slices.Contains(seen, f.Name) {
			continue
		}
		in := p.functions[f.Name]
		if in == nil {
			in = &sampled{owners: make(map[string]int), offsets: make(map[int]int), frames: make(map[int][]profdiff.Frame)}
			p.functions[f.Name] = in
		}
		offset := int(site.Address - shift - f.Entry)
		in.total += s.Count
		in.offsets[offset] += s.Count
		in.frames[offset] = site.Frames
		for _, owner := range owners {
			in.owners[owner] += s.Count
		}
		if len(seen) == 0 {
			in.own += s.Count
		}
		seen = append(seen, f.Name)
	}
}

// owners returns the user's declarations whose code is at a site.
func (p *profile) owners(site profdiff.Site) (owners []string) {
	for _, frame := range site.Frames {
		owner := p.Owner(frame)
		if owner != "" && !slices.Contains(owners, owner) {
			owners = append(owners, owner)
		}
	}
	return owners
}

func (p *profile) share(samples int) float64 { return float64(samples) / float64(max(p.total, 1)) }
