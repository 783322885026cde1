package reach

import (
	"cmp"
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"slices"

	"github.com/tare/tare/internal/text/distinct"
	"github.com/tare/tare/internal/workspace/gocmd"
)

// A counter is a place in the source that tells the hook when it is passed. Its number is its index in a list.
type counter struct {
	key    string
	file   string
	offset int
	call   bool // it is that of a steady call
	timed  bool // it begins a function, whose time is to be counted too
}

// countersOf returns one for each function of a graph and each steady call, in an order that depends on nothing else.
func countersOf(g *graph) (counters []counter) {
	for _, key := range slices.Sorted(maps.Keys(g.nodes)) {
		n := g.nodes[key]
		if n.body > 0 {
			counters = append(counters, counter{key: key, file: n.file, offset: n.body})
		}
		for _, call := range n.steady {
			if call.key != "" {
				counters = append(counters, counter{key: call.key, file: n.file, offset: call.offset, call: true})
			}
		}
	}
	return counters
}

// Counters returns the base's source files as a survey needs them.
func (a *Analysis) Counters() (gocmd.Overlay, error) { return instrument(a.counters) }

// instrument returns the files of some counters with those put in. It moves no line.
func instrument(counters []counter) (gocmd.Overlay, error) {
	if len(counters) > gocmd.MostCounters {
		return nil, errors.New("it has too many functions")
	}
	numbers := make([]int, len(counters))
	for i := range numbers {
		numbers[i] = i
	}
	slices.SortStableFunc(numbers, func(a, b int) int { return cmp.Compare(counters[a].offset, counters[b].offset) })

	files := make(gocmd.Overlay)
	for _, inFile := range distinct.Group(numbers, func(number int) string { return counters[number].file }) {
		path := counters[inFile[0]].file
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		clause, err := parser.ParseFile(token.NewFileSet(), path, text, parser.PackageClauseOnly)
		if err != nil {
			return nil, err
		}
		done := int(clause.Name.End() - clause.FileStart)
		edited := append(slices.Clone(text[:done]), `; import tare_testing "testing"`...)
		for _, number := range inFile {
			c := counters[number]
			edited = fmt.Appendf(edited, "%stare_testing.TareCount(%d);", text[done:c.offset], number)
			if c.timed {
				edited = append(edited, "defer tare_testing.TareLeave(tare_testing.TareEnter());"...)
			}
			done = c.offset
		}
		files[path] = append(edited, text[done:]...)
	}
	return files, nil
}
