package gosource

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"
)

// A Statement is what the syntax of one line tells about its cost.
type Statement struct {
	InLoop      bool
	Accumulates bool // it is x += y, or x = x + y
	Leaves      bool // it lies in a branch that ends in a return or a panic
	Defers      bool // it is a defer statement
	Stores      bool // it assigns to an element, of a map or a slice
	Keys        bool // it converts something to a string that serves as an index
	MakesSlice  bool
	Calls       []string // functions and conversions as written: append, []byte, os.ReadFile
}

// Statement describes a line of f.
func (f *File) Statement(line int) (s Statement) {
	decl := f.At(line)
	if decl == nil {
		return s
	}
	ast.Inspect(decl.Node, func(n ast.Node) bool {
		if n == nil || f.LineOf(n.Pos()) > line || f.LineOf(n.End()) < line {
			return false
		}
		switch n := n.(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			s.InLoop = true
		case *ast.IfStmt:
			if body := n.Body.List; len(body) > 0 && f.LineOf(n.Body.Lbrace) < line && line < f.LineOf(n.Body.Rbrace) {
				s.Leaves = s.Leaves || leaves(body[len(body)-1])
			}
		case *ast.DeferStmt:
			s.Defers = f.LineOf(n.Pos()) == line
		case *ast.IncDecStmt:
			_, s.Stores = n.X.(*ast.IndexExpr)
		case *ast.AssignStmt:
			_, s.Stores = n.Lhs[0].(*ast.IndexExpr)
			s.Accumulates = accumulates(n)
			if name, ok := n.Lhs[0].(*ast.Ident); ok && makesString(n.Rhs[0]) {
				s.Keys = indexes(decl.Node, name.Name)
			}
		case *ast.IndexExpr:
			s.Keys = s.Keys || makesString(n.Index)
		case *ast.CallExpr:
			if f.LineOf(n.Lparen) == line {
				s.Calls = append(s.Calls, types.ExprString(n.Fun))
				s.MakesSlice = s.MakesSlice || strings.HasPrefix(types.ExprString(n), "make([]")
			}
		}
		return true
	})
	return s
}

func leaves(last ast.Stmt) bool {
	if statement, ok := last.(*ast.ExprStmt); ok {
		call, ok := statement.X.(*ast.CallExpr)
		return ok && types.ExprString(call.Fun) == "panic"
	}
	_, returns := last.(*ast.ReturnStmt)
	return returns
}

func accumulates(assign *ast.AssignStmt) bool {
	if assign.Tok == token.ADD_ASSIGN {
		return true
	}
	target := types.ExprString(assign.Lhs[0])
	for sum, ok := assign.Rhs[0].(*ast.BinaryExpr); ok && sum.Op == token.ADD; sum, ok = sum.X.(*ast.BinaryExpr) {
		if types.ExprString(sum.X) == target || types.ExprString(sum.Y) == target {
			return true
		}
	}
	return false
}

func makesString(e ast.Expr) bool {
	call, ok := e.(*ast.CallExpr)
	return ok && types.ExprString(call.Fun) == "string"
}

// indexes reports whether a name serves as an index anywhere in node.
func indexes(node ast.Node, name string) bool {
	for n := range ast.Preorder(node) {
		if index, ok := n.(*ast.IndexExpr); ok && types.ExprString(index.Index) == name {
			return true
		}
	}
	return false
}

// Root returns the variable that e is, or is a part of, or nil.
func Root(e ast.Expr) *ast.Ident {
	for {
		switch x := e.(type) {
		case *ast.Ident:
			return x
		case *ast.ParenExpr:
			e = x.X
		case *ast.SelectorExpr:
			e = x.X
		case *ast.IndexExpr:
			e = x.X
		case *ast.SliceExpr:
			e = x.X
		case *ast.StarExpr:
			e = x.X
		default:
			return nil
		}
	}
}
