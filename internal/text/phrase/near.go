package phrase

import (
	"cmp"
	"slices"
	"strings"
)

// Nearest returns the distinct names, those most like typed first. Case is ignored.
func Nearest(typed string, names []string) []string {
	distances := make(map[string]int)
	for _, name := range names {
		distances[name] = Distance(typed, name)
	}
	return slices.Compact(slices.SortedFunc(slices.Values(names), func(a, b string) int {
		return cmp.Or(cmp.Compare(distances[a], distances[b]), cmp.Compare(a, b))
	}))
}

// Typos returns the names that typed could be a slip for, likeliest first.
func Typos(typed string, names []string) []string {
	return slices.DeleteFunc(Nearest(typed, names), func(name string) bool {
		return Distance(typed, name) > 1+len(typed)/4
	})
}

// Distance counts the insertions, deletions, substitutions and swaps of
// neighbours that turn one word into the other, whatever their case.
func Distance(first, second string) int {
	a, b := []rune(strings.ToLower(first)), []rune(strings.ToLower(second))
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			if i == 0 || j == 0 {
				d[i][j] = i + j
				continue
			}
			d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
			if a[i-1] == b[j-1] {
				d[i][j] = d[i-1][j-1]
			} else if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				d[i][j] = min(d[i][j], d[i-2][j-2]+1)
			}
		}
	}
	return d[len(a)][len(b)]
}

// Suggest returns a question, after a space, that names what typed may be a slip for. It
// writes prefix before the name. If no name is near, it returns nothing.
func Suggest(prefix, typed string, names []string) string {
	typos := Typos(typed, names)
	if len(typos) == 0 {
		return ""
	}
	return " did you mean " + prefix + typos[0] + "?"
}
