package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// eachNode visits the syntax of the product: all Go files but tests and their data.
func eachNode(t *testing.T, visit func(at token.Position, n ast.Node)) {
	files := token.NewFileSet()
	err := filepath.WalkDir("../..", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{"testdata", "examples", ".git"}, entry.Name()):
			return filepath.SkipDir
		case filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err == nil {
			for n := range ast.Preorder(file) {
				visit(files.Position(n.Pos()), n)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

// A header may declare variables, or call something for its error.
func TestNoAssignmentHidesInAHeader(t *testing.T) {
	eachNode(t, func(at token.Position, n ast.Node) {
		var init ast.Stmt
		switch s := n.(type) {
		case *ast.IfStmt:
			init = s.Init
		case *ast.SwitchStmt:
			init = s.Init
		}
		if assign, ok := init.(*ast.AssignStmt); ok {
			last, _ := assign.Lhs[len(assign.Lhs)-1].(*ast.Ident)
			if assign.Tok == token.DEFINE || last != nil && last.Name == "err" {
				return
			}
		}
		if init != nil {
			t.Errorf("%s: give this step a line of its own", at)
		}
	})
}

// Scripts match the codes of diagnostics, so testdata/codes.txt lists them, and none may go unnoticed.
func TestDiagnosticsKeepTheirCodes(t *testing.T) {
	texts := make(map[string]bool)
	eachNode(t, func(at token.Position, n ast.Node) {
		switch n := n.(type) {
		case *ast.BasicLit:
			text, _ := strconv.Unquote(n.Value)
			texts[text] = true
		case *ast.CompositeLit:
			name, _ := n.Type.(*ast.SelectorExpr)
			hasCode := slices.ContainsFunc(n.Elts, func(e ast.Expr) bool {
				field, ok := e.(*ast.KeyValueExpr)
				return ok && isIdent(field.Key, "Code")
			})
			// The doctor adds its codes later, and a document's own notes are only for people.
			exempt := slices.Contains([]string{"doctor", "document"}, filepath.Base(filepath.Dir(at.Filename)))
			if name != nil && name.Sel.Name == "Diagnostic" && isIdent(name.X, "result") && len(n.Elts) > 0 && !hasCode && !exempt {
				t.Errorf("%s: the diagnostic has no code", at)
			}
		}
	})
	list, err := os.ReadFile("testdata/codes.txt")
	if err != nil {
		t.Fatal(err)
	}
	for code := range strings.FieldsSeq(string(list)) {
		if !texts[code] {
			t.Errorf("no diagnostic has the code %s any more", code)
		}
	}
}

func isIdent(e ast.Expr, name string) bool {
	id, ok := e.(*ast.Ident)
	return ok && id.Name == name
}
