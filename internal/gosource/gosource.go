// Package gosource reads Go files as declarations: which one holds a line,
// whether two versions of one differ, and which of their lines correspond.
// It does not check types, so it reads any file that parses.
package gosource

import (
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"slices"
	"strings"
)

// A Position is a line of a file.
type Position struct {
	File string
	Line int
}

// A File is a source file. Its line numbers ignore //line directives.
type File struct {
	Path  string
	Decls []*Decl // none if it is not Go

	lines []string
	token *token.File
}

// A Decl is a function, or one name declared at the top level of a package.
type Decl struct {
	Name        string      // a method is (*T).M or T.M, as in a stack trace
	Kind        token.Token // FUNC, VAR, CONST or TYPE
	File        *File
	First, Last int // lines

	node ast.Node
	text string
}

// Parse reads as much of a file as parses.
func Parse(path string, content []byte) *File {
	text := string(content)
	f := &File{Path: path, lines: strings.Split(strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), "\n")}
	files := token.NewFileSet()
	syntax, _ := parser.ParseFile(files, path, content, parser.SkipObjectResolution)
	f.token = files.File(syntax.Package)
	if f.token == nil {
		return f
	}
	add := func(name string, kind token.Token, node ast.Node) {
		start, end := f.token.Offset(node.Pos()), f.token.Offset(node.End())
		if start < end {
			f.Decls = append(f.Decls, &Decl{name, kind, f, f.line(node.Pos()), f.line(node.End()), node, text[start:end]})
		}
	}
	for _, decl := range syntax.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			add(receiver(decl)+decl.Name.Name, token.FUNC, decl)
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					add(spec.Name.Name, decl.Tok, spec)
				case *ast.ValueSpec:
					for _, name := range spec.Names {
						add(name.Name, decl.Tok, spec)
					}
				}
			}
		}
	}
	return f
}

func (f *File) line(pos token.Pos) int { return f.token.PositionFor(pos, false).Line }

// receiver returns what goes before the name of a method.
func receiver(decl *ast.FuncDecl) (prefix string) {
	if decl.Recv == nil || len(decl.Recv.List) == 0 {
		return ""
	}
	pointer := false
	ast.Inspect(decl.Recv.List[0].Type, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.StarExpr:
			pointer = true
		case *ast.Ident:
			if prefix == "" {
				prefix = n.Name
			}
		}
		return prefix == ""
	})
	if pointer {
		return "(*" + prefix + ")."
	}
	return prefix + "."
}

// Line returns the text of a line, and whether f has it. A nil File has none.
func (f *File) Line(number int) (string, bool) {
	if f == nil || number < 1 || number > len(f.lines) {
		return "", false
	}
	return f.lines[number-1], true
}

// At returns the declaration that holds a line, or nil.
func (f *File) At(line int) *Decl {
	if f == nil {
		return nil
	}
	i, found := slices.BinarySearchFunc(f.Decls, line, func(d *Decl, line int) int {
		if d.Last < line {
			return -1
		}
		return max(d.First-line, 0)
	})
	if !found {
		return nil
	}
	return f.Decls[i]
}

// words returns d's tokens of the kinds that keep accepts.
func (d *Decl) words(keep func(token.Token) bool) []string {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(d.text)), []byte(d.text), nil, 0)
	var words []string
	for {
		switch _, kind, text := s.Scan(); {
		case kind == token.EOF:
			return words
		case !keep(kind):
		case kind.IsLiteral():
			words = append(words, text)
		default:
			words = append(words, kind.String())
		}
	}
}

// Same reports whether two declarations differ at most in comments and layout.
func Same(a, b *Decl) bool {
	// Semicolons and commas come and go as lines are broken.
	meant := func(t token.Token) bool { return t != token.SEMICOLON && t != token.COMMA }
	return a.text == b.text || slices.Equal(a.words(meant), b.words(meant))
}

// SameLiterals reports whether two declarations have the same strings and
// numbers, which their machine code may only point to.
func SameLiterals(a, b *Decl) bool {
	literal := func(t token.Token) bool { return t.IsLiteral() && t != token.IDENT }
	return slices.Equal(a.words(literal), b.words(literal))
}

// Mentions returns the identifiers in d, in order and with repeats.
func (d *Decl) Mentions() []string {
	return d.words(func(t token.Token) bool { return t == token.IDENT })
}
