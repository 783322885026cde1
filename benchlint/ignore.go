package benchlint

import (
	"go/ast"

	"github.com/tare/tare/internal/analysis/benchmodel"
)

// ignored reports whether a comment silences a rule at any of these places, and
// whether one would if it gave a reason.
func ignored(p *benchmodel.Package, rule string, places ...ast.Node) (silenced, unexplained bool) {
	for _, place := range places {
		for _, comment := range commentsOn(p, place) {
			named, explained := benchmodel.Ignores(comment.Text, rule)
			silenced, unexplained = silenced || named && explained, unexplained || named
		}
	}
	return silenced, unexplained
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
