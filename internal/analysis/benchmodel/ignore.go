package benchmodel

import (
	"slices"
	"strings"
)

// Ignores reports whether a comment has the form
//
//	//tare:ignore rule,rule reason
//
// and names this rule, and whether it has the reason, without which it is void.
func Ignores(comment, rule string) (named, explained bool) {
	words := strings.Fields(strings.TrimPrefix(comment, "//"))
	named = len(words) > 1 && words[0] == "tare:ignore" && slices.Contains(strings.Split(words[1], ","), rule)
	return named, named && len(words) > 2 && words[2] != "//"
}
