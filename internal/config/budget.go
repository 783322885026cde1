package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/tare/tare/internal/text/near"
)

// A Budget is one [[budget]] table, with its values as they were written.
type Budget struct {
	Values   map[string]string // by key, but for packages
	Packages []string

	Line  int
	Place func(key string) string // file:line
}

func budgetKeys() []string {
	return []string{"bench", "skip", "packages", "scenario", "unit", "max-change", "base", "max", "min", "at", "growth", "requirement"}
}

func parseBudgets(tables []map[string]any, at places) ([]Budget, error) {
	var budgets []Budget
	for i, table := range tables {
		index := strconv.Itoa(i)
		b := Budget{Values: make(map[string]string), Line: at.line("budget", index)}
		b.Place = func(key string) string { return at.place("budget", index, key) }
		if i > 0 && b.Line == budgets[i-1].Line {
			return nil, fmt.Errorf("%s: reports name a budget by its line, so write each as a [[budget]] table", b.Place(""))
		}
		for _, key := range slices.Sorted(maps.Keys(table)) {
			values, ok := scalars(table[key])
			switch {
			case !slices.Contains(budgetKeys(), key):
				hint := cmp.Or(near.Suggest("", key, budgetKeys()), fmt.Sprintf(" its keys are %v", budgetKeys()))
				return nil, fmt.Errorf("%s: unknown key %q in a budget;%s", b.Place(key), key, hint)
			case key == "packages" && ok:
				b.Packages = values
			case !ok || len(values) != 1:
				return nil, fmt.Errorf("%s: %s must be one string or number", b.Place(key), key)
			default:
				b.Values[key] = values[0]
			}
		}
		budgets = append(budgets, b)
	}
	return budgets, nil
}
