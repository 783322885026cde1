package callee

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/tare/tare/internal/text/distinct"
)

// Parameters returns those of a function, its receiver first.
func Parameters(signature *types.Signature) (params []*types.Var) {
	if signature.Recv() != nil {
		params = append(params, signature.Recv())
	}
	return slices.AppendSeq(params, signature.Params().Variables())
}

// summariseWork notes what the body of fn plainly does with its parameters.
func (s *Source) summariseWork(summary *Summary, fn *types.Func, body *ast.BlockStmt) {
	params := Parameters(fn.Signature())
	note := func(list *[]int, e ast.Expr) {
		if id, ok := s.multipleOf(e).(*ast.Ident); ok {
			if i := slices.IndexFunc(params, func(v *types.Var) bool { return v == s.Info.Uses[id] }); i >= 0 {
				*list = distinct.Append(*list, i)
			}
		}
	}
	summary.NeverFails = s.NeverFails(fn.Signature(), body)
	ast.Inspect(body, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.FuncLit:
			return false
		case *ast.RangeStmt:
			if IsBasic(s.Info.TypeOf(n.X), types.IsInteger) {
				note(&summary.Sizes, n.X)
			}
		case *ast.ForStmt:
			_, counts := n.Post.(*ast.IncDecStmt)
			if condition, ok := n.Cond.(*ast.BinaryExpr); ok && counts && (condition.Op == token.LSS || condition.Op == token.LEQ) {
				note(&summary.Sizes, condition.Y)
			}
		case *ast.CallExpr:
			switch callee := typeutil.Callee(s.Info, n); {
			case callee == nil || len(n.Args) == 0:
			case callee == fn:
				for _, arg := range n.Args {
					if less, ok := arg.(*ast.BinaryExpr); ok && less.Op == token.SUB {
						note(&summary.Sizes, less)
					}
				}
			case callee.Pkg() == nil && callee.Name() == "make":
				note(&summary.Sizes, n.Args[len(n.Args)-1])
			case sorts(callee) && slices.ContainsFunc(body.List, func(top ast.Stmt) bool { return top.Pos() == n.Pos() }):
				note(&summary.Sorts, n.Args[0])
			}
		}
		return true
	})
	// A parameter that is assigned to may be capped, or may be a copy.
	for node := range ast.Preorder(body) {
		if assignment, ok := node.(*ast.AssignStmt); ok && len(summary.Sizes)+len(summary.Sorts) > 0 {
			for _, target := range assignment.Lhs {
				id, _ := target.(*ast.Ident)
				assigned := func(i int) bool { return id != nil && params[i] == s.Info.Uses[id] }
				summary.Sizes, summary.Sorts = slices.DeleteFunc(summary.Sizes, assigned), slices.DeleteFunc(summary.Sorts, assigned)
			}
		}
	}
}

func sorts(fn types.Object) bool {
	return fn.Pkg() != nil && (fn.Pkg().Path() == "slices" && strings.HasPrefix(fn.Name(), "Sort") && !strings.HasPrefix(fn.Name(), "Sorted") ||
		fn.Pkg().Path() == "sort" && slices.Contains([]string{"Ints", "Strings", "Float64s", "Slice", "SliceStable", "Sort", "Stable"}, fn.Name()))
}

// multipleOf strips from e its conversions, and the constants that it adds or
// multiplies by.
func (s *Source) multipleOf(e ast.Expr) ast.Expr {
	switch x := ast.Unparen(e).(type) {
	case *ast.CallExpr:
		if s.Info.Types[x.Fun].IsType() {
			return s.multipleOf(x.Args[0])
		}
	case *ast.BinaryExpr:
		if (x.Op == token.ADD || x.Op == token.SUB || x.Op == token.MUL) && s.Info.Types[x.Y].Value != nil {
			return s.multipleOf(x.X)
		}
	}
	return ast.Unparen(e)
}

// NeverFails reports whether a function returns an error that is always nil.
func (s *Source) NeverFails(signature *types.Signature, body *ast.BlockStmt) bool {
	results := signature.Results()
	never := results.Len() > 0 && results.At(results.Len()-1).Type().String() == "error"
	ast.Inspect(body, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.FuncLit:
			return false
		case *ast.DeferStmt: // it may set a named result
			never = never && results.At(0).Name() == ""
		case *ast.ReturnStmt:
			never = never && len(n.Results) > 0 && s.noError(n.Results[len(n.Results)-1])
		}
		return never
	})
	return never
}

func (s *Source) noError(e ast.Expr) bool {
	if call, ok := e.(*ast.CallExpr); ok {
		fn := typeutil.StaticCallee(s.Info, call)
		return fn != nil && (s.Decl(fn) != nil && s.Of(fn).NeverFails ||
			strings.HasPrefix(fn.FullName(), "(*bytes.Buffer).Write") && fn.Name() != "WriteTo" || strings.HasPrefix(fn.FullName(), "(*strings.Builder).Write"))
	}
	return s.Info.Types[e].IsNil()
}
