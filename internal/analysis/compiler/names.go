package compiler

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"go/scanner"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tare/tare/internal/gosource"
)

// fileNames translates between the user's files and the names that the log has for them.
//
// The compiler names a package's logs by the base names of source files, which include
// those of the generic code that it instantiates. So of a package's own sort.go and that
// of package slices, one log would overwrite the other. The compiler's -trimpath gives
// every such file an alias.
//
// The log also ignores //line directives, so for a file that imports "C" it gives lines
// of the file that cgo generated.
type fileNames struct {
	locate    func(string) string
	rewrites  map[string][]string    // the parts of -trimpath, by import path
	aliased   map[string]string      // the paths of files, by alias
	generated map[string]*token.File // cgo's files, by path; nil for one that cannot be read
}

// A listedPackage is part of what go list says of a package.
type listedPackage struct {
	ImportPath, Dir string
	GoFiles         []string
}

// newFileNames gives an alias to each file of some packages whose name another package of b has too.
func newFileNames(ctx context.Context, b Build, packages []string) (*fileNames, error) {
	listed, err := list(ctx, b)
	if err != nil {
		return nil, fmt.Errorf("list the files of %s: %w", b.Package, err)
	}
	lastDir, shared := make(map[string]string), make(map[string]bool) // by the name of a file
	for _, p := range listed {
		for _, name := range p.GoFiles {
			shared[name] = shared[name] || lastDir[name] != "" && lastDir[name] != p.Dir
			lastDir[name] = p.Dir
		}
	}
	n := &fileNames{
		locate: b.Locate, rewrites: make(map[string][]string), aliased: make(map[string]string), generated: make(map[string]*token.File),
	}
	for _, p := range listed {
		// A test's own build of a package is listed as "path [path.test]", and its external tests as "path_test".
		importPath, _, _ := strings.Cut(p.ImportPath, " ")
		if !slices.Contains(packages, importPath) {
			importPath = strings.TrimSuffix(importPath, "_test")
		}
		for _, name := range p.GoFiles {
			file := filepath.Join(p.Dir, name)
			// The flag has no way to quote these two characters.
			if shared[name] && slices.Contains(packages, importPath) && !strings.ContainsAny(file, `;"`) {
				n.addAlias(importPath, file)
			}
		}
	}
	return n, nil
}

// list returns every package that goes into b.
func list(ctx context.Context, b Build) (listed []listedPackage, err error) {
	args := []string{"list", "-e", "-deps", fmt.Sprint("-test=", b.Test), "-json=ImportPath,Dir,GoFiles"}
	out, err := output(ctx, b.Command(slices.Concat(args, b.Flags, []string{b.Package})...))
	if err != nil {
		return nil, err
	}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p listedPackage
		if err := decoder.Decode(&p); err != nil {
			return nil, err
		}
		listed = append(listed, p)
	}
	return listed, nil
}

func (n *fileNames) addAlias(importPath, file string) {
	if slices.ContainsFunc(n.rewrites[importPath], func(old string) bool { return strings.HasPrefix(old, file+"=>") }) {
		return
	}
	// The compiler treats a file by the end of its name, as in _test.go, so that stays.
	alias := fmt.Sprintf("%d~%s", len(n.aliased), filepath.Base(file))
	n.aliased[alias] = filepath.ToSlash(file)
	n.rewrites[importPath] = append(n.rewrites[importPath], file+"=>"+alias)
}

// position is a locator.
func (n *fileNames) position(file string, line, column int) gosource.Position {
	if original, ok := n.aliased[path.Base(file)]; ok {
		file = original
	} else if f := n.cgoFile(file); f != nil && line >= 1 && line <= f.LineCount() {
		at := f.PositionFor(f.LineStart(line)+token.Pos(max(column-1, 0)), true)
		file, line = filepath.ToSlash(at.Filename), at.Line
	}
	return gosource.Position{File: n.locate(file), Line: line}
}

// cgoFile returns the lines and the //line directives of a file that cgo generated, or else nil.
func (n *fileNames) cgoFile(file string) *token.File {
	f, tried := n.generated[file]
	if tried || !strings.HasSuffix(file, ".cgo1.go") {
		return f
	}
	if content, err := os.ReadFile(file); err == nil {
		f = token.NewFileSet().AddFile(file, -1, len(content))
		var s scanner.Scanner
		s.Init(f, content, nil, 0)
		for kind := token.ILLEGAL; kind != token.EOF; {
			_, kind, _ = s.Scan()
		}
	}
	n.generated[file] = f
	return f
}
