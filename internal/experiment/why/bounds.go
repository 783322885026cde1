package why

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tare/tare/internal/analysis/compiler"
	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/gosource"
	"github.com/tare/tare/internal/text/phrase"
)

// boundsCauses names the hot lines where only one side checks bounds.
func (l *ledger) boundsCauses() (causes []Cause) {
	var checks [2]map[string]map[int]int // by side, function and line
	var fates [2]map[gosource.Position]gosource.Fate
	for side := range checks {
		checks[side], fates[side] = make(map[string]map[int]int), make(map[gosource.Position]gosource.Fate)
		hosts := make(map[gosource.Position]string)
		for _, c := range l.gained(compiler.Bounds, side) {
			// An inlined function is compiled many times, and one copy is enough to count.
			if host, seen := hosts[c.Origin]; seen && host != c.Host || !l.ranIn(side, c) {
				continue
			}
			if checks[side][c.Function] == nil {
				checks[side][c.Function] = make(map[int]int)
			}
			checks[side][c.Function][c.Origin.Line]++
			hosts[c.Origin], fates[side][c.Origin] = c.Host, c.Fate
		}
	}
	for slow := range checks {
		for _, function := range slices.Sorted(maps.Keys(checks[slow])) {
			own := l.lines(profdiff.CPU, slow, function, l.in(function))
			if own.decl == nil || l.overhauled(function) {
				continue
			}
			heat := make(map[int]float64)
			var count int
			var total float64
			for line, n := range checks[slow][function] {
				// A tick may be charged to the line before or after.
				if near := own.cost[line] + (own.cost[line-1]+own.cost[line+1])/4; near >= smallest/3*l.size {
					heat[line] = near / l.size
					count, total = count+n, total+own.cost[line]/l.size
				}
			}
			d := l.profiles[profdiff.CPU].Sum(l.in(function)).Diff(l.steady)
			if count == 0 || d.Beyond(alpha) && slower(d) != slow {
				continue
			}
			at := own.at(largest(heat))
			c := l.newCause(Bounds, profdiff.CPU, slow, at)
			l.weigh(&c, d, math.Max(total, smallest))
			// On a line that is new, the check is the least of what was added.
			switch fates[slow][at.Position] {
			case gosource.Rewritten:
				c.weight *= 0.75
			case gosource.Unmatched:
				continue
			}
			if !l.onlyChecks(slow, function, own) {
				c.weight, c.Share, c.Costs = 0.5*c.weight, 0, nil
			}
			c.Message = either(slow, "has gained ", "has lost ") + phrase.Count(count, "bounds check") + " on hot lines"
			c.Remedy = either(slow, "let the compiler see that the index is in range: range over the slice, reslice it to the length you need, or check the largest index once with _ = s[n-1]", "")
			causes = append(causes, c)
		}
	}
	return causes
}

// ranIn reports whether the copy of the code that a decision is about was sampled.
func (l *ledger) ranIn(side int, c compiler.Change) bool {
	f, host := l.sampled[c.Function], l.sampled[c.Host]
	if f == nil || host == nil || !f.on[side] || !host.on[side] {
		return false
	}
	for symbol := range f.symbols {
		if profdiff.Declared(symbol) == c.Host || strings.HasSuffix(profdiff.Declared(symbol), "."+lastName(c.Host)) {
			return true
		}
	}
	return false
}

// onlyChecks reports whether a function's growth could be its bounds checks:
// it is not mostly on new lines, nor in what the function calls.
func (l *ledger) onlyChecks(slow int, function string, own lines) bool {
	_, grown := l.growth(profdiff.CPU, slow, function, l.in(function))
	line := largest(grown)
	if versions := l.edits.decls[function]; versions.onBoth() {
		if _, fate := gosource.Align(versions[slow], versions[1-slow]).Line(line); fate == gosource.Unmatched {
			return false
		}
	}
	return mainCallee(l.site(slow, own.at(line)).Time) == ""
}

func lastName(function string) string { return function[strings.LastIndex(function, ".")+1:] }
