package stat

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/perf/benchfmt"
	"golang.org/x/perf/benchproc"

	"github.com/tare/tare/internal/format/benchtext"
	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/distinct"
)

// An arrangement sorts series into tables, lines and columns. Package benchproc
// decides where each goes, but it is asked once for a series, not once for a result.
type arrangement struct {
	Options
	inputs []*input

	filter                       *benchproc.Filter
	tableBy, rowBy, colBy, other *benchproc.Projection

	byFile  bool     // the columns are the inputs
	bridged []string // the keys that part tables and yet do not part verdicts

	groups  map[string]*group
	entries []*entry
	sides   []benchproc.Key // of the columns
	units   []string        // in the order first seen
}

// A group is the tables within which benchmarks are compared. They differ only in
// their units, and in the keys that are bridged.
type group struct {
	key     benchproc.Key            // of its first table
	entries map[benchproc.Key]*entry // by row
	sides   []int                    // that it has results for, in order
}

// An entry is one benchmark: a line in each of a group's tables.
type entry struct {
	compare.Samples
	row   benchproc.Key
	group *group
	parts []part
	rows  []compare.Row
}

// A part is a series, and where it goes.
type part struct {
	*benchtext.Series
	input         *input
	table, column benchproc.Key
	other         benchproc.Key // what no projection shows or ignores
	kept          []int         // the indexes of the units that pass the filter
}

func newArrangement(opts Options) (*arrangement, error) {
	a := &arrangement{Options: opts, groups: make(map[string]*group)}
	var err error
	if a.filter, err = benchproc.NewFilter(opts.Filter); err != nil {
		return nil, fmt.Errorf("-filter: %w", err)
	}
	var parser benchproc.ProjectionParser
	var ignored *benchproc.Projection
	for _, p := range []struct {
		flag, text string
		into       **benchproc.Projection
	}{
		{"-table", opts.Table, &a.tableBy}, {"-row", opts.Row, &a.rowBy},
		{"-col", opts.Col, &a.colBy}, {"-ignore", opts.Ignore, &ignored},
	} {
		if *p.into, err = parser.Parse(p.text, a.filter); err != nil {
			return nil, fmt.Errorf("%s: %w", p.flag, err)
		}
	}
	a.other = parser.Residue()
	fields := a.colBy.Fields()
	a.byFile = len(fields) == 1 && fields[0].Name == ".file"
	return a, nil
}

// arrange returns the tables, whose cells have only their values.
func (a *arrangement) arrange(exact map[string]bool) *Result {
	r := &Result{arrangement: a}
	if a.byFile && a.Table == Defaults().Table {
		a.bridged = bridgeable(a.inputs)
	}
	for _, in := range a.inputs {
		r.Results += in.Results
		for _, s := range in.Series {
			a.place(in, s)
		}
	}
	r.Tables = a.tabulate(exact)
	return r
}

// record returns a series as package benchproc takes it, without its values.
func record(in *input, s *benchtext.Series) *benchfmt.Result {
	r := &benchfmt.Result{Name: []byte(s.Name), Config: []benchfmt.Config{{Key: ".file", Value: []byte(in.label)}}}
	for _, setting := range s.Config.Settings {
		r.Config = append(r.Config, benchfmt.Config{Key: setting.Key, Value: []byte(setting.Value), File: true})
	}
	for _, unit := range s.Shape.Units {
		r.Values = append(r.Values, benchfmt.Value{Unit: unit.Tidy, OrigUnit: unit.Written})
	}
	return r
}

// place adds a series to its entry, if it passes the filter.
func (a *arrangement) place(in *input, s *benchtext.Series) {
	p, r := part{Series: s, input: in}, record(in, s)
	match, _ := a.filter.Match(r) // it gives no errors
	for i, value := range r.Values {
		if match.Test(i) {
			p.kept = append(p.kept, i)
			a.units = distinct.Append(a.units, value.Unit)
		}
	}
	if p.kept == nil {
		return
	}
	p.table, p.column, p.other = a.tableBy.Project(r), a.colBy.Project(r), a.other.Project(r)
	a.sides = distinct.Append(a.sides, p.column)

	g, row := a.group(p.table), a.rowBy.Project(r)
	e := g.entries[row]
	if e == nil {
		e = &entry{row: row, group: g}
		e.Benchmark = &result.Benchmark{Package: s.Config.Get("pkg"), Name: row.StringValues(), Method: result.Unpaired}
		g.entries[row], a.entries = e, append(a.entries, e)
	}
	e.parts = append(e.parts, p)
}

func (a *arrangement) group(tableKey benchproc.Key) *group {
	var name strings.Builder
	for _, f := range a.tableBy.FlattenedFields() {
		if value := tableKey.Get(f); value != "" && !slices.Contains(a.bridged, f.Name) {
			name.WriteString(f.Name + ":" + value + "\n")
		}
	}
	g := a.groups[name.String()]
	if g == nil {
		g = &group{key: tableKey, entries: make(map[benchproc.Key]*entry)}
		a.groups[name.String()] = g
	}
	return g
}

// bridgeable returns the keys that have one value in each input, and not the same
// in all, such as a commit, a date or a processor.
//
// By such a key benchstat puts each input in tables of its own, and compares
// nothing. The tables stay so, but verdicts reach across them: a gate must not pass
// because a runner changed. Two packages are never one, though.
func bridgeable(inputs []*input) []string {
	var keys []string
	values := make([]map[string][]string, len(inputs))
	for i, in := range inputs {
		values[i] = settingsOf(in)
		keys = slices.AppendSeq(keys, maps.Keys(values[i]))
	}
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool {
		var given []string
		for _, own := range values {
			if len(own[key]) > 1 {
				return true
			}
			given = append(given, own[key]...)
		}
		agree := len(slices.Compact(slices.Clone(given))) == 1
		return agree && len(given) == len(inputs) || !agree && key == "pkg"
	})
}

// settingsOf returns the first two values that an input gives each key.
func settingsOf(in *input) map[string][]string {
	values := make(map[string][]string)
	for i, s := range in.Series {
		if i > 0 && s.Config == in.Series[i-1].Config {
			continue
		}
		for _, setting := range s.Config.Settings {
			if old := values[setting.Key]; len(old) < 2 && !slices.Contains(old, setting.Value) {
				values[setting.Key] = append(old, setting.Value)
			}
		}
	}
	return values
}

// keepsPairs reports whether the only input is a saved comparison, and its sides
// and benchmarks are still the columns and the lines.
func (a *arrangement) keepsPairs() bool {
	plain, run := Defaults(), a.inputs[0].run
	return len(a.Inputs) == 1 && run != nil && len(run.Sides) > 1 && len(run.Sides) == len(a.sides) &&
		a.Table == plain.Table && a.Row == plain.Row && a.Col == plain.Col && a.Ignore == "" && !a.DropOutliers
}
