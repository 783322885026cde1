package reach

import (
	"go/ast"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tare/tare/internal/gosource"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/distinct"
	"github.com/tare/tare/internal/workspace/gocmd"
)

// A Site is an edited function, or the first edited statement of a branch in one. Its file
// is relative to the side's root.
type Site struct {
	result.Site
	counter
	name string // of the function, without its package
}

// Sites returns those of the Go files in which a head differs from the base, in order. It leaves
// out tests, and branches that only return an error.
func Sites(baseRoot, headRoot string, files []string) (sites []Site) {
	files = slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !isProduct(file) })
	for _, inFolder := range distinct.Group(files, filepath.Dir) {
		// A function may have moved from another file, which is then edited too.
		before := make(map[string][]*gosource.Decl)
		for _, file := range inFolder {
			for _, d := range functionsIn(baseRoot, file) {
				before[d.Name] = append(before[d.Name], d)
			}
		}
		for _, file := range inFolder {
			for _, d := range functionsIn(headRoot, file) {
				if !slices.ContainsFunc(before[d.Name], func(old *gosource.Decl) bool { return gosource.Same(old, d) }) {
					sites = append(sites, sitesOf(file, d, counterpart(d, before[d.Name]))...)
				}
			}
		}
	}
	return sites
}

func isProduct(file string) bool {
	return filepath.Ext(file) == ".go" && !strings.HasSuffix(file, "_test.go")
}

// functionsIn returns those that have a body. A file that a side lacks has none.
func functionsIn(root, file string) []*gosource.Decl {
	text, _ := os.ReadFile(filepath.Join(root, file))
	return slices.DeleteFunc(gosource.Parse(filepath.Join(root, file), text).Decls, func(d *gosource.Decl) bool {
		function, ok := d.Node.(*ast.FuncDecl)
		return !ok || function.Body == nil || d.Ident == "_"
	})
}

// counterpart returns the base's version of a function, or nil. Files for different systems may each have one.
func counterpart(d *gosource.Decl, namesakes []*gosource.Decl) (found *gosource.Decl) {
	for _, old := range namesakes {
		if found == nil || filepath.Base(old.File.Path) == filepath.Base(d.File.Path) {
			found = old
		}
	}
	return found
}

// sitesOf returns the sites of a function that differs from an old one, or is new.
func sitesOf(file string, d, old *gosource.Decl) []Site {
	f, body := d.File, d.Node.(*ast.FuncDecl).Body
	whole := Site{Site: result.Site{Function: f.Syntax.Name.Name + "." + d.Name, File: file, Line: d.First, Last: d.Last}, name: d.Name}
	whole.counter = counter{file: f.Path, offset: f.Offset(body.Lbrace) + 1, timed: true}
	sites := []Site{whole}

	edited := editedLines(d, old)
	for n := range ast.Preorder(body) {
		list := statementsOf(n)
		if onlyFails(list) && n != body {
			continue
		}
		// The body's first statements run whenever the function does.
		covered := n == body
		for _, statement := range list {
			if !covered && isEdited(f, statement, edited) {
				site := whole
				site.Line, site.Last, site.Branch = f.LineOf(statement.Pos()), f.LineOf(list[len(list)-1].End()), true
				site.counter = counter{file: f.Path, offset: f.Offset(entryOf(statement))}
				sites, covered = append(sites, site), true
			}
			covered = covered && !mayLeave(statement)
		}
	}
	slices.SortStableFunc(sites, func(a, b Site) int { return a.offset - b.offset })
	return sites
}

// entryOf returns where a goto comes to a statement. The label of a loop or a switch must stay with it.
func entryOf(statement ast.Stmt) token.Pos {
	if labelled, ok := statement.(*ast.LabeledStmt); ok {
		switch labelled.Stmt.(type) {
		case *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
		default:
			return entryOf(labelled.Stmt)
		}
	}
	return statement.Pos()
}

// editedLines returns the lines of a function that were written, or that follow one which was deleted.
func editedLines(d, old *gosource.Decl) (lines []int) {
	if old == nil {
		for line := d.First; line <= d.Last; line++ {
			lines = append(lines, line)
		}
		return lines
	}
	lines = gosource.Align(d, old).Edited()
	back := gosource.Align(old, d)
	for _, line := range back.Edited() {
		next, _ := back.Line(line)
		if strings.TrimSpace(d.File.Line(next)) == "}" {
			next-- // it ended a block, in which the statement before it must stand for it
		}
		lines = append(lines, next)
	}
	return lines
}

// statementsOf returns the statements of a block or a case, before each of which another can go.
func statementsOf(n ast.Node) []ast.Stmt {
	var list []ast.Stmt
	switch n := n.(type) {
	case *ast.BlockStmt:
		list = n.List
	case *ast.CaseClause:
		list = n.Body
	case *ast.CommClause:
		list = n.Body
	}
	if len(list) > 0 {
		switch list[0].(type) {
		case *ast.CaseClause, *ast.CommClause:
			return nil
		}
	}
	return list
}

// isEdited reports whether a statement begins on one of the lines, or has one that is in no statement within it.
func isEdited(f *gosource.File, statement ast.Stmt, lines []int) bool {
	spans := func(n ast.Node, line int) bool { return f.LineOf(n.Pos()) <= line && line <= f.LineOf(n.End()) }
	return slices.ContainsFunc(lines, func(line int) bool {
		if !spans(statement, line) {
			return false
		}
		for n := range ast.Preorder(statement) {
			if slices.ContainsFunc(statementsOf(n), func(inner ast.Stmt) bool { return spans(inner, line) }) {
				return line == f.LineOf(statement.Pos())
			}
		}
		return true
	})
}

// mayLeave reports whether the statement after this one might not run.
func mayLeave(statement ast.Stmt) bool {
	for n := range ast.Preorder(statement) {
		switch n.(type) {
		case *ast.ReturnStmt, *ast.BranchStmt:
			return true
		}
	}
	return false
}

// onlyFails reports whether a branch does nothing but panic, or return what looks like an error.
func onlyFails(list []ast.Stmt) bool {
	if len(list) != 1 {
		return false
	}
	switch statement := list[0].(type) {
	case *ast.ExprStmt:
		call, ok := statement.X.(*ast.CallExpr)
		return ok && types.ExprString(call.Fun) == "panic"
	case *ast.ReturnStmt:
		if len(statement.Results) == 0 {
			return false
		}
		last := statement.Results[len(statement.Results)-1]
		if call, ok := last.(*ast.CallExpr); ok {
			last = call.Fun
		}
		if address, ok := last.(*ast.UnaryExpr); ok && address.Op == token.AND {
			last = address.X
		}
		return errorName.MatchString(types.ExprString(last))
	}
	return false
}

var errorName = regexp.MustCompile(`(^|\.)[eE]rr|[a-z]Err|\.EOF$`)

// Locate returns the indices of the sites that are in b, and gives those their place in its analysis.
func (b *Build) Locate(sites []Site) (indices []int) {
	for path, p := range b.packages {
		for i := range sites {
			dir, name := filepath.Split(sites[i].file)
			if filepath.Clean(dir) == p.Dir && (slices.Contains(p.GoFiles, name) || slices.Contains(p.CgoFiles, name)) {
				sites[i].key = path + "." + sites[i].name
				indices = append(indices, i)
			}
		}
	}
	slices.Sort(indices)
	return indices
}

// Instrument returns the files of some sites with a counter at each, numbered in their order.
func Instrument(sites []Site) (gocmd.Overlay, error) {
	var counters []counter
	for _, s := range sites {
		counters = append(counters, s.counter)
	}
	return instrument(counters)
}
