package profdiff

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tare/tare/internal/gosource"
)

// A Profile is one metric of one run: per operation, if their number is known.
type Profile struct {
	Stacks []Stack

	tick  float64 // the least cost that a profile of CPU time can show
	exact float64 // the total before any filter, if that has no sampling error
}

// A Stack is a chain of calls and its cost.
type Stack struct {
	Frames   []Frame // the innermost first
	Value    float64
	Variance float64 // of Value, from sampling alone; zero if it is exact

	size int64 // of each object, in a heap profile
}

// A Frame is a call in progress.
type Frame struct {
	Function string
	gosource.Position
	Inlined bool   // into the next frame
	Symbol  string // the function whose machine code holds it
}

// Has reports whether the name of some function in s starts with one of the prefixes.
func (s Stack) Has(prefixes ...string) bool {
	return slices.ContainsFunc(s.Frames, func(f Frame) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(f.Function, prefix) })
	})
}

// total returns the cost of all stacks.
func (p *Profile) total() (total float64) {
	for _, s := range p.Stacks {
		total += s.Value
	}
	return total
}

// Scale multiplies every cost.
func (p *Profile) Scale(factor float64) {
	p.tick *= factor
	p.exact *= factor
	for i := range p.Stacks {
		p.Stacks[i].Scale(factor)
	}
}

// Scale multiplies the cost.
func (s *Stack) Scale(factor float64) {
	s.Value *= factor
	s.Variance *= factor * factor
}

// Calibrate scales p to a total that was measured exactly. The kernel drops
// and rounds the ticks of a CPU profile, but keeps a true clock.
func (p *Profile) Calibrate(total float64) {
	if own := p.total(); own > 0 && total > 0 {
		p.Scale(total / own)
		p.exact = total
	}
}

// CountTiny completes a profile of Objects from their exact total. The runtime
// packs tiny objects into blocks and records only the blocks, so whatever is
// missing belongs to the stacks that allocated those.
func (p *Profile) CountTiny(total float64) {
	const block = 16
	var blocks float64
	for _, s := range p.Stacks {
		if s.size == block {
			blocks += s.Value
		}
	}
	if missing := total - p.total(); blocks > 0 && missing > 0 {
		for i := range p.Stacks {
			if p.Stacks[i].size == block {
				p.Stacks[i].Scale(min(1+missing/blocks, block))
			}
		}
	}
}

var (
	typeArguments = regexp.MustCompile(`\[.*\]`)
	generated     = regexp.MustCompile(`(\.(func|gowrap|deferwrap)\d+|\.\d+|-range\d+|-fm|\.abi0)+$`)
)

// Declared returns the name of the function in whose declaration a function
// lies: the same name, without type arguments or the suffixes of closures.
func Declared(function string) string {
	return generated.ReplaceAllString(typeArguments.ReplaceAllString(function, ""), "")
}

// IsClosure reports whether a function has no declaration of its own.
func IsClosure(function string) bool {
	return generated.MatchString(typeArguments.ReplaceAllString(function, ""))
}

// Package returns the import path in a function's name.
func Package(function string) string {
	function, _, _ = strings.Cut(function, "[")
	slash := strings.LastIndex(function, "/") + 1
	last, _, _ := strings.Cut(function[slash:], ".")
	return function[:slash] + strings.ReplaceAll(last, "%2e", ".")
}

// Short returns a function's name with only the last element of its import path.
func Short(function string) string {
	name, _, _ := strings.Cut(function, "[")
	slash := strings.LastIndex(name, "/")
	if majorVersion.MatchString(name[slash+1:]) && slash > 0 {
		_, rest, _ := strings.Cut(function[slash:], ".")
		return name[strings.LastIndex(name[:slash], "/")+1:slash] + "." + rest
	}
	return strings.ReplaceAll(function[slash+1:], "%2e", ".")
}

var majorVersion = regexp.MustCompile(`^v\d+\.`)
