package asm

import (
	"cmp"
	"slices"
)

const (
	mostRows     = 60   // keeps a large function from filling the report
	leastHot     = 0.02 // of a function's samples; keeps a stray sample from making a stretch hot
	leastHits    = 2    // samples; does the same in a difference, whose functions may have few
	context      = 3    // instructions on each side of one that matters; a sample often lands just after the slow one
	longestLoop  = 30   // instructions; keeps an outer loop from being shown whole for one hot spot
	shortestSkip = 3    // instructions; keeps a note of what is left out from taking as much room as that would
)

// shown returns the instruction as a row has it.
func (p pairing) shown() *instruction { return cmp.Or(p[head], p[base]) }

func (p pairing) changed() bool { return p[base] == nil || p[head] == nil }

func (p pairing) samples() (n int) {
	for _, in := range p {
		if in != nil {
			n += in.samples
		}
	}
	return n
}

func (p pairing) share(side int) float64 {
	if p[side] == nil {
		return 0
	}
	return p[side].share
}

// rows returns the instructions that matter, and a row for each stretch between them.
// In a difference, an instruction that one side lacks has changed.
func rows(pairs []pairing, difference bool) (rows []Row) {
	keep := choose(pairs, difference)
	for i, p := range pairs {
		in := p.shown()
		row := Row{Offset: in.Offset, Base: p.share(base), Head: p.share(head)}
		if keep[i] {
			row.Text, row.Mark, row.Source = in.text(), in.mark, in.source
			if difference && p[base] == nil {
				row.Change = Added
			} else if difference && p[head] == nil {
				row.Change = Removed
			}
			rows = append(rows, row)
			continue
		}
		if i == 0 || keep[i-1] {
			rows = append(rows, Row{Offset: in.Offset})
		}
		gap := &rows[len(rows)-1]
		gap.Base, gap.Head, gap.Omitted = gap.Base+row.Base, gap.Head+row.Head, gap.Omitted+1
		if difference && p.changed() {
			gap.OmittedChanges++
		}
	}
	return rows
}

// choose says which instructions to show, for as long as there is room: the changes in hot
// code, then those that are marked, then the other changes, and then the rest of the hot code.
func choose(pairs []pairing, difference bool) []bool {
	heat, loops := heats(pairs), loops(pairs)
	type stretch struct {
		from, to int
		rank     int
		heat     float64
	}
	const hotChange, markedChange, change, hot = 0, 1, 2, 3
	around := func(i, rank int) stretch {
		return stretch{max(i-context, 0), min(i+context+1, len(pairs)), rank, heat[i]}
	}
	var wanted []stretch
	warmth := make([]float64, len(pairs)) // the heat of the hottest instruction nearby
	for i := range pairs {
		if heat[i] < leastHot || difference && pairs[i].samples() < leastHits {
			continue
		}
		s := around(i, hot)
		wanted = append(wanted, s)
		at := slices.IndexFunc(loops, func(loop [2]int) bool { return loop[0] <= i && i < loop[1] })
		if at >= 0 {
			s.from, s.to = min(s.from, loops[at][0]), max(s.to, loops[at][1])
			wanted = append(wanted, s)
		}
		for j := s.from; j < s.to; j++ {
			warmth[j] = max(warmth[j], heat[i])
		}
	}
	for i, p := range pairs {
		switch {
		case !difference || !p.changed():
		case warmth[i] > 0:
			s := around(i, hotChange)
			s.heat = warmth[i]
			wanted = append(wanted, s)
		case p.shown().mark != "":
			wanted = append(wanted, around(i, markedChange))
		default:
			wanted = append(wanted, around(i, change))
		}
	}
	slices.SortStableFunc(wanted, func(a, b stretch) int { return cmp.Or(a.rank-b.rank, cmp.Compare(b.heat, a.heat)) })

	keep, room := make([]bool, len(pairs)), mostRows
	for _, s := range wanted {
		var more []int
		for i := s.from; i < s.to; i++ {
			if !keep[i] {
				more = append(more, i)
			}
		}
		if len(more) > room {
			continue
		}
		room -= len(more)
		for _, i := range more {
			keep[i] = true
		}
	}
	closeGaps(keep)
	return keep
}

// heats returns each instruction's part of its function's samples, on the side where that is
// larger. If the samples are spread so thin that none is hot, the warmest are made to be.
func heats(pairs []pairing) []float64 {
	var totals [2]float64
	for _, p := range pairs {
		totals[base], totals[head] = totals[base]+p.share(base), totals[head]+p.share(head)
	}
	heat := make([]float64, len(pairs))
	total := max(totals[base], totals[head])
	if total == 0 {
		return heat
	}
	for i, p := range pairs {
		heat[i] = max(p.share(base), p.share(head)) / total
	}
	hottest := slices.Max(heat)
	if hottest < 2*leastHot {
		for i := range heat {
			heat[i] *= 2 * leastHot / hottest
		}
	}
	return heat
}

// loops returns the stretches that end in a jump back to their start, if they are short, the shortest first.
func loops(pairs []pairing) (loops [][2]int) {
	for end, p := range pairs {
		for side, jump := range p {
			if jump == nil || jump.Target < 0 || jump.Target > jump.Offset {
				continue
			}
			start := end
			for start > 0 && end-start <= longestLoop && (pairs[start-1][side] == nil || pairs[start-1][side].Offset >= jump.Target) {
				start--
			}
			if end-start <= longestLoop {
				loops = append(loops, [2]int{start, end + 1})
			}
		}
	}
	slices.SortStableFunc(loops, func(a, b [2]int) int { return (a[1] - a[0]) - (b[1] - b[0]) })
	return loops
}

// closeGaps keeps the stretches that are too short to leave out.
func closeGaps(keep []bool) {
	start := 0
	for i := 0; i <= len(keep); i++ {
		if i < len(keep) && !keep[i] {
			continue
		}
		for j := start; j < i && i-start < shortestSkip; j++ {
			keep[j] = true
		}
		start = i + 1
	}
}
