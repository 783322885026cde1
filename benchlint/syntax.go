package benchlint

import (
	"go/ast"
	"go/token"
	"go/types"
	"go/version"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/astutil"

	"github.com/tare/tare/internal/analysis/benchmodel"
)

// enclosing returns node and all that holds it, out to its file.
func enclosing(p *benchmodel.Package, node ast.Node) []ast.Node {
	for _, file := range p.Files {
		if file.FileStart <= node.Pos() && node.Pos() < file.FileEnd {
			path, _ := astutil.PathEnclosingInterval(file, node.Pos(), node.End())
			for len(path) > 0 && path[0] != node {
				path = path[1:]
			}
			return path
		}
	}
	return nil
}

// parent returns what holds node, parentheses aside.
func parent(p *benchmodel.Package, node ast.Node) ast.Node {
	for _, outer := range enclosing(p, node) {
		if _, ok := outer.(*ast.ParenExpr); !ok && outer != node {
			return outer
		}
	}
	return nil
}

// function returns the innermost literal or declaration that holds node.
func function(p *benchmodel.Package, node ast.Node) ast.Node {
	for _, outer := range enclosing(p, node) {
		switch outer.(type) {
		case *ast.FuncLit, *ast.FuncDecl:
			return outer
		}
	}
	return nil
}

// commentsOn returns the comments on the line where node begins, those that end
// on the line above, and the doc comment of its function.
func commentsOn(p *benchmodel.Package, node ast.Node) []*ast.Comment {
	path := enclosing(p, node)
	if len(path) < 2 {
		return nil
	}
	var comments []*ast.Comment
	if decl, ok := path[len(path)-2].(*ast.FuncDecl); ok && decl.Doc != nil {
		comments = append(comments, decl.Doc.List...)
	}
	file := p.Fset.File(node.Pos())
	for _, group := range path[len(path)-1].(*ast.File).Comments {
		if line := file.Line(node.Pos()); file.Line(group.Pos()) == line || file.Line(group.End()) == line-1 {
			comments = append(comments, group.List...)
		}
	}
	return comments
}

func within(node, outer ast.Node) bool { return outer.Pos() <= node.Pos() && node.End() <= outer.End() }

// contains reports whether node or any within it matches.
func contains(node ast.Node, matches func(ast.Node) bool) bool {
	for inner := range ast.Preorder(node) {
		if matches(inner) {
			return true
		}
	}
	return false
}

// nameOfB returns the name that the innermost *testing.B has at node, or "".
func nameOfB(p *benchmodel.Package, node ast.Node) string {
	var params *ast.FieldList
	switch f := function(p, node).(type) {
	case *ast.FuncLit:
		params = f.Type.Params
	case *ast.FuncDecl:
		params = f.Type.Params
	default:
		return ""
	}
	for _, field := range params.List {
		if benchmodel.TypeName(p.Info.TypeOf(field.Type)) == "testing.B" && len(field.Names) == 1 {
			name := field.Names[0]
			if visible := lookUp(p, name.Name, node); visible != nil && visible == p.Info.Defs[name] {
				return name.Name
			}
		}
	}
	return ""
}

// lookUp returns what a name means at node.
func lookUp(p *benchmodel.Package, name string, node ast.Node) types.Object {
	path := enclosing(p, node)
	_, object := p.Info.Scopes[path[len(path)-1]].Innermost(node.Pos()).LookupParent(name, node.Pos())
	return object
}

// hasLoop reports whether b may be written with b.Loop: the Go that builds it has
// that method, and its module asks for no older one.
func hasLoop(b *benchmark) bool {
	asked := b.Package.Types.GoVersion()
	return b.Release() >= 24 && (asked == "" || version.Compare(asked, "go1.24") >= 0)
}

// loopHeader returns the best way to write the measured loop of b.
func loopHeader(b *benchmark) string {
	if hasLoop(b) {
		return "for b.Loop()"
	}
	return "for i := 0; i < b.N; i++"
}

// indentOf returns the tabs before a statement that begins its line.
func indentOf(p *benchmodel.Package, node ast.Node) string {
	return strings.Repeat("\t", p.Fset.PositionFor(node.Pos(), false).Column-1)
}

// insertBefore returns an edit that calls a method of the B in scope just before
// a statement. It returns nil if there is no such B, or no place for it.
func insertBefore(p *benchmodel.Package, node ast.Node, method string) []analysis.TextEdit {
	if statement, ok := parent(p, node).(*ast.ExprStmt); ok {
		node = statement
	} else if labelled, ok := parent(p, node).(*ast.LabeledStmt); ok {
		node = labelled
	}
	name := nameOfB(p, node)
	if _, inBlock := parent(p, node).(*ast.BlockStmt); !inBlock || name == "" {
		return nil
	}
	return []analysis.TextEdit{replace(node.Pos(), node.Pos(), name+"."+method+"()\n"+indentOf(p, node))}
}

func replace(from, to token.Pos, text string) analysis.TextEdit {
	return analysis.TextEdit{Pos: from, End: to, NewText: []byte(text)}
}

// named reports whether the name of b, or of its function, has one of these words.
func named(b *benchmark, words ...string) bool {
	name := b.Decl.Name.Name
	for at := b; at != nil; at = at.Parent {
		name += "/" + at.Name
	}
	return hasWord(name, words...)
}

func hasWord(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(text), strings.ToLower(word)) })
}
