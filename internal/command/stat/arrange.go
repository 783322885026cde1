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
	"github.com/tare/tare/internal/text/distinct"
)

// An arrangement sorts series into tables, lines and columns. Package benchproc
// decides where each goes, but it is asked once for a series, not once for a result.
type arrangement struct {
	Options
	inputs []*input

	filter                       *benchproc.Filter
	tableBy, rowBy, colBy, other *benchproc.Projection

	rowsAreNames bool // nothing but its name decides the row of a series

	// bridged lists the keys that part tables and yet do not part verdicts.
	bridged []string

	sections map[benchproc.Key]*section
	groups   map[string]*group
	columns  columns
	units    []string // in the order first seen
	entries  []*entry
}

// A section is the tables that differ only in their unit.
type section struct {
	key     benchproc.Key
	group   *group
	tables  map[string]*Table
	columns map[string][]*column // by unit, those that have results
}

// A group is the sections within which benchmarks are compared. It has one,
// unless some keys are bridged.
type group struct {
	key     benchproc.Key // of its first section
	entries []*entry
	places  map[benchproc.Key]int // in entries, by row
	cursor  int                   // the place after the last that was found
	sides   []int                 // that it has results for, in order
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
	*placement
	input *input
}

// A placement is shared by the series that go to the same tables and column.
type placement struct {
	section *section
	column  *column
	kept    []int // the indexes of the units that pass the filter
}

// A column is a side. Its number is known once all have been seen.
type column struct {
	key  benchproc.Key
	side int
}

type columns struct {
	byKey  map[benchproc.Key]*column
	keys   []benchproc.Key // by side
	byFile bool            // they are the inputs
}

func newArrangement(opts Options) (*arrangement, error) {
	a := &arrangement{
		Options: opts, sections: make(map[benchproc.Key]*section), groups: make(map[string]*group),
		columns: columns{byKey: make(map[benchproc.Key]*column)},
	}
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
	a.rowsAreNames = opts.Row == Defaults().Row
	fields := a.colBy.Fields()
	a.columns.byFile = len(fields) == 1 && fields[0].Name == ".file"
	return a, nil
}

// readsNames reports whether a projection depends on a benchmark's name.
func readsNames(p *benchproc.Projection) bool {
	return slices.ContainsFunc(p.Fields(), func(f *benchproc.Field) bool {
		return f.Name == ".name" || f.Name == ".fullname" || strings.HasPrefix(f.Name, "/")
	})
}

// arrange returns the tables, whose cells have only their values.
func (a *arrangement) arrange(exact map[string]bool) *Result {
	r := &Result{arrangement: a}
	if a.columns.byFile && a.Table == Defaults().Table {
		a.bridged = bridgeable(a.inputs)
	}
	for _, in := range a.inputs {
		r.Results += in.Results
		a.place(in)
	}
	r.Tables = a.tabulate(exact)
	return r
}

// record returns a configuration as package benchproc takes it, without a name or values.
func record(in *input, config *benchtext.Config) *benchfmt.Result {
	r := &benchfmt.Result{Config: []benchfmt.Config{{Key: ".file", Value: []byte(in.label)}}}
	for _, s := range config.Settings {
		r.Config = append(r.Config, benchfmt.Config{Key: s.Key, Value: []byte(s.Value), File: true})
	}
	return r
}

// place finds the entry of each series that passes the filter.
func (a *arrangement) place(in *input) {
	// Unless names decide them, the tables and the column stay the same from one
	// series to the next.
	steady := !readsNames(a.tableBy) && !readsNames(a.colBy)
	var r *benchfmt.Result
	var last part
	var kept []int
	for i, s := range in.Series {
		fresh := i == 0 || s.Config != in.Series[i-1].Config
		if fresh {
			r = record(in, s.Config)
		}
		r.Name, r.Values, kept = append(r.Name[:0], s.Name...), r.Values[:0], kept[:0]
		for _, unit := range s.Shape.Units {
			r.Values = append(r.Values, benchfmt.Value{Unit: unit.Tidy, OrigUnit: unit.Written})
		}
		match, _ := a.filter.Match(r) // it gives no errors
		for i := range r.Values {
			if match.Test(i) {
				kept = append(kept, i)
			}
		}
		if len(kept) == 0 {
			continue
		}
		p := part{s, last.placement, in}
		if !steady || p.placement == nil || s.Config != last.Config || s.Shape != last.Shape || !slices.Equal(kept, p.kept) {
			p.placement = a.placement(r, slices.Clone(kept))
		}
		last = p

		e := a.entry(p, r)
		e.parts = append(e.parts, p)
	}
}

// entry returns the entry of a part, whose record is r.
func (a *arrangement) entry(p part, r *benchfmt.Result) *entry {
	g := p.section.group
	// By default a row is a name, and one input has its names in the order of another.
	next := g.cursor % max(len(g.entries), 1)
	if a.rowsAreNames && next < len(g.entries) && g.entries[next].parts[0].Name == p.Name {
		g.cursor = next + 1
		return g.entries[next]
	}
	row := a.rowBy.Project(r)
	place, ok := g.places[row]
	if !ok {
		place = len(g.entries)
		g.places[row] = place
		g.entries = append(g.entries, &entry{row: row, group: g, parts: make([]part, 0, 2)})
	}
	g.cursor = place + 1
	return g.entries[place]
}

func (a *arrangement) placement(r *benchfmt.Result, kept []int) *placement {
	tableKey, colKey := a.tableBy.Project(r), a.colBy.Project(r)
	p := &placement{section: a.sections[tableKey], column: a.columns.byKey[colKey], kept: kept}
	if p.section == nil {
		p.section = &section{
			key: tableKey, group: a.group(tableKey),
			tables: make(map[string]*Table), columns: make(map[string][]*column),
		}
		a.sections[tableKey] = p.section
	}
	if p.column == nil {
		p.column = &column{key: colKey}
		a.columns.byKey[colKey], a.columns.keys = p.column, append(a.columns.keys, colKey)
	}
	for _, i := range kept {
		unit := r.Values[i].Unit
		a.units = distinct.Append(a.units, unit)
		p.section.columns[unit] = distinct.Append(p.section.columns[unit], p.column)
	}
	return p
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
		g = &group{key: tableKey, places: make(map[benchproc.Key]int)}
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
	return len(a.Inputs) == 1 && run != nil && len(run.Sides) > 1 && len(run.Sides) == len(a.columns.keys) &&
		a.Table == plain.Table && a.Row == plain.Row && a.Col == plain.Col && a.Ignore == "" && !a.DropOutliers
}
