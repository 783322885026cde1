package changepoint

import (
	"cmp"
	"math"
	"slices"

	"github.com/tare/tare/internal/judge/stats"
)

const (
	fewestLinks  = 5  // to show a scatter, or to make a drift
	linkLeash    = 3  // the deviations that one link may count for in a drift, so that no outlier makes one
	mostBorrowed = 12 // the degrees of freedom that other links may lend to one whose noise may differ

	// bias is what each link may be off by in the same direction, as a share of
	// the least change. No number of links averages that away.
	bias = 0.025
)

// Links returns, in order, the changes in a chain. Link i is the measured difference
// from point i to point i+1, so the errors add up. Changes start from zero, and a
// drift leaves out any steps within it.
func Links(links []Point, rules Rules) []Change {
	n := len(links)
	if n == 0 {
		return nil
	}
	each := rules.Alpha / float64(n)
	values, typical := split(links)
	noise, centre, borrowed := rules.grain(), 0.0, 0
	if n >= fewestLinks {
		// The other links vouch for an error that rests on few samples.
		centre = stats.Median(values)
		noise, borrowed = clippedSpread(values, max(typical, noise)), min(n/2, mostBorrowed)
	}

	var changes []Change
	totals := make([]float64, n+1)
	for i, link := range links {
		size, margin := math.Abs(link.Value), max(link.Error, noise)
		if size >= rules.Least && size > 2*margin && size > critical(each/2, link.N-1+borrowed)*margin {
			changes = append(changes, Change{Kind: Step, After: i, By: i + 1, To: link.Value})
			totals[i+1] = totals[i]
			continue
		}
		totals[i+1] = totals[i] + band{centre, centre}.clamp(link.Value, linkLeash*noise)
	}
	if n >= fewestLinks {
		noise = max(noise, stats.MeanOf(differences(totals)).Error*math.Sqrt(float64(n)))
		c := chain{totals, make([]float64, n+1), critical(each/4, n/2+ownFreedom), rules.Least}
		for i, link := range links {
			margin := min(max(link.Error, noise), linkLeash*noise)
			c.variances[i+1] = c.variances[i] + margin*margin
		}
		changes = c.drifts(changes, 0, n)
	}
	slices.SortStableFunc(changes, func(a, b Change) int { return cmp.Compare(a.By, b.By) })
	return changes
}

// A chain is the running totals of links, without steps and with outliers pulled in.
type chain struct {
	totals, variances []float64
	critical, least   float64
}

// drifts appends the drifts between the points lo and hi.
func (c chain) drifts(found []Change, lo, hi int) []Change {
	// score is a span's change, in standard errors.
	score := func(a, b int) float64 {
		size, links := math.Abs(c.totals[b]-c.totals[a]), float64(b-a)
		if size < c.least {
			return 0
		}
		return (size - links*bias*c.least) / math.Sqrt(c.variances[b]-c.variances[a])
	}
	if hi-lo < fewestLinks {
		return found
	}
	a, b, best := lo, hi, score(lo, hi)
	for length := fewestLinks; length < hi-lo; length += 1 + length/8 {
		for start := lo; start+length <= hi; start++ {
			if s := score(start, start+length); s > best {
				a, b, best = start, start+length, s
			}
		}
	}
	if best < c.critical {
		return found
	}
	found = append(found, Change{Kind: Drift, After: a, By: b, To: c.totals[b] - c.totals[a]})
	return c.drifts(c.drifts(found, lo, a), b, hi)
}
