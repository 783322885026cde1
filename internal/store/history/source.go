package history

import (
	"cmp"
	"context"
	"fmt"
	"go/token"
	"hash/crc32"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tare/tare/internal/git"
	"github.com/tare/tare/internal/gosource"
	"github.com/tare/tare/internal/result/benchname"
)

// digestSources gives each reading a digest of its benchmark, so that an edit to
// one is not taken for a change in what it measures. Without the commit there are none.
func (e *Entry) digestSources(ctx context.Context, repo *git.Repo) {
	if repo == nil {
		return
	}
	files, err := repo.ReadFiles(ctx, e.Commit.Hash, func(name string) bool { return strings.HasSuffix(name, "_test.go") })
	if err != nil {
		return
	}
	tests := testsOf(files)
	digests := make(map[[2]string]uint32)
	for i, r := range e.Readings {
		function := benchname.Function(r.Name)
		key := [2]string{r.Package, function}
		if _, ok := digests[key]; !ok {
			digests[key] = tests.digest(r.Package, "Benchmark"+function)
		}
		e.Readings[i].Source = digests[key]
	}
}

// tests holds the declarations of test files, by folder and then by name. A method goes
// under the name of its type.
type tests map[string]map[string][]*gosource.Decl

func testsOf(files map[string]string) tests {
	t := make(tests)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file, dir := gosource.Parse(name, []byte(files[name])), path.Dir(name)
		if t[dir] == nil {
			t[dir] = make(map[string][]*gosource.Decl)
		}
		for _, d := range file.Decls {
			owner := cmp.Or(d.Receiver, d.Ident)
			if file.Err == nil && owner != "_" {
				t[dir][owner] = append(t[dir][owner], d)
			}
		}
	}
	return t
}

// digest sums up a function and all that it names in its package's test files, in
// turn. Comments and formatting do not count. It is zero if there is no such function.
//
// Histories store it, so any change to what is summed would show as an edit to every benchmark.
func (t tests) digest(importPath, function string) uint32 {
	declared := t[t.folder(importPath, function)]
	if declared[function] == nil {
		return 0
	}
	sum := crc32.NewIEEE()
	for names, i := []string{function}, 0; i < len(names); i++ {
		for _, d := range declared[names[i]] {
			for word := range gosource.Tokens(d.Text) {
				if word.Kind != token.SEMICOLON && word.Kind != token.COMMA {
					fmt.Fprintln(sum, word.Kind, word.Text)
				}
				if declared[word.Text] != nil && !slices.Contains(names, word.Text) {
					names = append(names, word.Text)
				}
			}
		}
	}
	return sum.Sum32()
}

// folder returns the one, of those that have the function, whose path ends most as
// the import path does.
func (t tests) folder(importPath, function string) (best string) {
	most := -1
	for _, dir := range slices.Sorted(maps.Keys(t)) {
		var shared int
		for a, b := importPath, dir; b != "." && path.Base(a) == path.Base(b); a, b = path.Dir(a), path.Dir(b) {
			shared++
		}
		if t[dir][function] != nil && (shared > most || shared == most && len(dir) < len(best)) {
			best, most = dir, shared
		}
	}
	return best
}
