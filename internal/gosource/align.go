package gosource

import (
	"slices"
	"strings"
)

// A Fate is what became of a line between two versions of a declaration.
type Fate int

// The fates.
const (
	Kept      Fate = iota // it reads the same, wherever it now lies
	Rewritten             // other text took its place
	Unmatched             // it is in one version only
)

// An Alignment pairs the lines of one version of a declaration with another's.
type Alignment struct {
	from, to *Decl
	other    []int // by line of from, counted from its first
	fates    []Fate
}

// Align finds, for each line of from, its counterpart in to.
func Align(from, to *Decl) *Alignment {
	a, b := from.trimmedLines(), to.trimmedLines()
	al := &Alignment{from: from, to: to, other: make([]int, len(a)), fates: make([]Fate, len(a))}
	i, j := 0, 0
	for _, pair := range append(Common(a, b), [2]int{len(a), len(b)}) {
		for ; i < pair[0]; i++ {
			switch moved := slices.Index(b, a[i]); {
			case moved >= 0 && count(a, a[i]) == 1 && count(b, a[i]) == 1:
				al.other[i] = moved
			case j < pair[1]:
				al.other[i], al.fates[i] = j, Rewritten
				j++
			default:
				al.other[i], al.fates[i] = min(j, len(b)-1), Unmatched
			}
		}
		if i < len(a) {
			al.other[i] = pair[1]
		}
		i, j = pair[0]+1, pair[1]+1
	}
	return al
}

// Line returns the counterpart of a line. For an Unmatched line it is the place
// where that would go.
func (a *Alignment) Line(line int) (int, Fate) {
	i := line - a.from.First
	if i < 0 || i >= len(a.other) {
		return a.to.First, Unmatched
	}
	return a.to.First + a.other[i], a.fates[i]
}

// Edited returns the lines with code on them that were not Kept.
func (a *Alignment) Edited() (lines []int) {
	for i, text := range a.from.trimmedLines() {
		if a.fates[i] != Kept && strings.Trim(text, "{}()") != "" {
			lines = append(lines, a.from.First+i)
		}
	}
	return lines
}

// trimmedLines returns d's lines without spaces, and without the comments that
// are plainly comments.
func (d *Decl) trimmedLines() []string {
	var lines []string
	for number := d.First; number <= d.Last; number++ {
		line := d.File.Line(number)
		if code, _, _ := strings.Cut(line, "//"); !strings.ContainsAny(code, "\"`") {
			line = code
		}
		lines = append(lines, strings.Join(strings.Fields(line), ""))
	}
	return lines
}

func count(lines []string, line string) (n int) {
	for _, other := range lines {
		if other == line {
			n++
		}
	}
	return n
}

// MostCommon is the longest list that Common is sure to compare in full.
const MostCommon = 1 << 12

// Common returns the indices of a longest common subsequence. Where the
// table for that would be too large, it gives only the common start and end.
func Common(a, b []string) (pairs [][2]int) {
	const largest = MostCommon * MostCommon
	start, endA, endB := 0, len(a), len(b)
	for ; start < min(endA, endB) && a[start] == b[start]; start++ {
		pairs = append(pairs, [2]int{start, start})
	}
	for start < min(endA, endB) && a[endA-1] == b[endB-1] {
		endA, endB = endA-1, endB-1
	}
	if n, m := endA-start, endB-start; n*m <= largest {
		longest := make([][]int32, n+1)
		longest[n] = make([]int32, m+1)
		for i := n - 1; i >= 0; i-- {
			longest[i] = make([]int32, m+1)
			for j := m - 1; j >= 0; j-- {
				longest[i][j] = max(longest[i+1][j], longest[i][j+1])
				if a[start+i] == b[start+j] {
					longest[i][j] = longest[i+1][j+1] + 1
				}
			}
		}
		for i, j := 0, 0; i < n && j < m; {
			switch {
			case a[start+i] == b[start+j]:
				pairs = append(pairs, [2]int{start + i, start + j})
				i, j = i+1, j+1
			case longest[i+1][j] >= longest[i][j+1]:
				i++
			default:
				j++
			}
		}
	}
	for ; endA < len(a); endA, endB = endA+1, endB+1 {
		pairs = append(pairs, [2]int{endA, endB})
	}
	return pairs
}
