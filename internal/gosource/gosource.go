// Package gosource is the one index of Go declarations. It says which one holds a
// line, whether two versions of one differ, and which of their lines correspond.
// It does not check types, so it reads any file that parses.
package gosource

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Position is a line of a file.
type Position struct {
	File string
	Line int
}

// A File is a source file. Its line numbers ignore //line directives.
type File struct {
	Path   string
	Text   string
	Syntax *ast.File // with comments, and with local names resolved
	Err    error     // why only a part of it parses, or none
	Decls  []*Decl   // in order; none if it is not Go

	lines []string
	token *token.File
}

// A Decl is a function, a method, or one name declared at the top level of a package.
type Decl struct {
	Name        string      // a method is (*T).M or T.M, as in a stack trace
	Ident       string      // the name without a receiver
	Receiver    string      // the name of a method's type
	Kind        token.Token // FUNC, VAR, CONST or TYPE
	File        *File
	First, Last int // lines

	Node  ast.Node     // the function or the spec, which the names of one spec share
	Group *ast.GenDecl // that holds the spec; nil for a function
	Text  string       // of Node
}

// Parse reads as much of a file as parses.
func Parse(path string, content []byte) *File {
	text := string(content)
	f := &File{Path: path, Text: text}
	f.lines = strings.Split(strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), "\n")
	files := token.NewFileSet()
	f.Syntax, f.Err = parser.ParseFile(files, path, text, parser.ParseComments)
	f.token = files.File(f.Syntax.FileStart)
	for _, decl := range f.Syntax.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			f.add(token.FUNC, decl, nil, decl.Name)
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					f.add(decl.Tok, spec, decl, spec.Name)
				case *ast.ValueSpec:
					f.add(decl.Tok, spec, decl, spec.Names...)
				}
			}
		}
	}
	return f
}

func (f *File) add(kind token.Token, node ast.Node, group *ast.GenDecl, names ...*ast.Ident) {
	start, end := f.Offset(node.Pos()), f.Offset(node.End())
	if start >= end {
		return // the parser made it up, to recover from an error
	}
	receiver, prefix := receiverOf(node)
	for _, id := range names {
		f.Decls = append(f.Decls, &Decl{
			Name: prefix + id.Name, Ident: id.Name, Receiver: receiver, Kind: kind,
			File: f, First: f.LineOf(node.Pos()), Last: f.LineOf(node.End()),
			Node: node, Group: group, Text: f.Text[start:end],
		})
	}
}

// receiverOf returns the name of a method's type, and what a stack trace puts before
// the method's name. Both are empty for any other declaration.
func receiverOf(node ast.Node) (name, prefix string) {
	function, ok := node.(*ast.FuncDecl)
	if !ok || function.Recv.NumFields() == 0 {
		return "", ""
	}
	before, after := "", "."
	for n := range ast.Preorder(function.Recv.List[0].Type) {
		switch n := n.(type) {
		case *ast.StarExpr:
			before, after = "(*", ")."
		case *ast.Ident:
			return n.Name, before + n.Name + after
		}
	}
	return "", ""
}

// Offset returns the index in f.Text of a position in f.Syntax.
func (f *File) Offset(pos token.Pos) int { return f.token.Offset(pos) }

// LineOf returns the line of a position in f.Syntax.
func (f *File) LineOf(pos token.Pos) int { return f.token.PositionFor(pos, false).Line }

// Line returns the text of a line, or nothing if f lacks it. A nil File has none.
func (f *File) Line(number int) string {
	if f == nil || number < 1 || number > len(f.lines) {
		return ""
	}
	return f.lines[number-1]
}

// Lookup returns the first declaration with a name, or nil.
func (f *File) Lookup(name string) *Decl {
	if f != nil {
		for _, d := range f.Decls {
			if d.Name == name {
				return d
			}
		}
	}
	return nil
}

// At returns the declaration that holds a line, or nil.
func (f *File) At(line int) *Decl {
	if f == nil {
		return nil
	}
	i := sort.Search(len(f.Decls), func(i int) bool { return f.Decls[i].Last >= line })
	if i == len(f.Decls) || f.Decls[i].First > line {
		return nil
	}
	return f.Decls[i]
}

// Reach returns the roots and all that they lead to: declarations, say, or packages.
func Reach[T comparable](roots []T, next func(T) []T) map[T]bool {
	reached := make(map[T]bool)
	for queue := slices.Clone(roots); len(queue) > 0; queue = queue[1:] {
		if !reached[queue[0]] {
			reached[queue[0]] = true
			queue = append(queue, next(queue[0])...)
		}
	}
	return reached
}

// Files returns the paths of what is named as Go source in dir, tests included.
func Files(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".go" {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// IsBenchmark is go test's rule: BenchmarkFoo is one, and Benchmarking is not.
func IsBenchmark(function string) bool {
	rest, ok := strings.CutPrefix(function, "Benchmark")
	first, _ := utf8.DecodeRuneInString(rest)
	return ok && !unicode.IsLower(first)
}

// EmbedPatterns returns the patterns of a comment, if it is a go:embed directive.
func EmbedPatterns(comment string) (patterns []string) {
	directive, ok := ast.ParseDirective(token.NoPos, comment)
	if !ok || directive.Name != "embed" {
		return nil
	}
	args, _ := directive.ParseArgs() // the compiler reports a bad one
	for _, arg := range args {
		patterns = append(patterns, arg.Arg)
	}
	return patterns
}
