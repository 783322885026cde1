package inspect

import (
	"bytes"
	"go/token"
	"os"
	"path/filepath"
	"strings"

	"github.com/tare/tare/internal/analysis/lint"
	"github.com/tare/tare/internal/gosource"
	"github.com/tare/tare/internal/text/distinct"
)

// reachedBy returns the benchmark functions in dir that may run what some fixes edit,
// each with those fixes. It goes by names alone, so it errs towards too many. The
// sources are what the fixes refer to, and the texts take the place of other files.
func reachedBy(fixes []lint.Finding, dir string, sources, texts map[string][]byte) (map[string][]lint.Finding, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	files := make(map[string]*gosource.File)
	users := make(map[string][]*gosource.Decl) // by each name that they mention
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if !strings.HasSuffix(path, "_test.go") {
			continue
		}
		text := sources[path]
		if text == nil {
			text = texts[path]
		}
		if text == nil {
			if text, err = os.ReadFile(path); err != nil {
				return nil, err
			}
		}
		files[path] = gosource.Parse(path, text)
		for _, decl := range files[path].Decls {
			for _, name := range decl.Mentions() {
				users[name] = append(users[name], decl)
			}
		}
	}

	reached := make(map[string][]lint.Finding)
	for _, f := range fixes {
		var edited []*gosource.Decl
		for _, e := range f.Fix {
			line := 1 + bytes.Count(sources[e.File][:e.Start], []byte("\n"))
			edited = append(edited, files[e.File].At(line))
		}
		for _, function := range distinct.Append([]string{f.Function}, benchmarksUsing(edited, users)...) {
			reached[function] = append(reached[function], f)
		}
	}
	return reached, nil
}

// benchmarksUsing returns the benchmark functions that are among decls, or that mention
// one of them through any number of others.
func benchmarksUsing(decls []*gosource.Decl, users map[string][]*gosource.Decl) (functions []string) {
	for i := 0; i < len(decls); i++ {
		decl := decls[i]
		if decl == nil {
			continue
		}
		if decl.Kind == token.FUNC && strings.HasPrefix(decl.Name, "Benchmark") {
			functions = append(functions, decl.Name)
		}
		withoutReceiver := decl.Name[strings.LastIndex(decl.Name, ".")+1:]
		decls = distinct.Append(decls, users[withoutReceiver]...)
	}
	return functions
}
