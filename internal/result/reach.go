package result

import "slices"

// A Dependency is a module whose version differs between the sides.
type Dependency struct {
	Module   string   `json:"module"`
	Versions []string `json:"versions"` // by side; empty where the benchmarks do not use it
}

// A Site is an edited function, or an edited branch in one.
type Site struct {
	Function string `json:"function"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Branch   bool   `json:"branch,omitempty"`
	Last     int    `json:"last"` // the last line that cannot run unless Line has
}

// CommonSites returns those that both lists have: what neither of two runs ran. A nil list,
// of a run that did not look, rules nothing out.
func CommonSites(a, b []Site) []Site {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	}
	return slices.DeleteFunc(slices.Clone(a), func(s Site) bool { return !slices.Contains(b, s) })
}

// Spared reports whether b was not compared, since it is the same by its source.
func (b *Benchmark) Spared() bool { return b.Unreached || b.Identical }
