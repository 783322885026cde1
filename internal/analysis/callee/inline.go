package callee

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

// inlineBudget is the most that a function may cost and still be inlined, less what
// the count here is apt to be off by.
const inlineBudget = 80 - 2

// An inliner counts the nodes of a function as the compiler does, and gives up at
// the first that would outlast an unused result.
type inliner struct {
	*Source
	function ast.Node
	cost     int
	stays    bool // something has an effect, or is a call that remains
	varies   bool // something cannot be worked out from constant arguments
	looped   bool // it has a loop
	checked  bool // outside any loop, it indexes by a value that has to be checked
	loops    int  // how many are open
	calls    []*types.Func
}

func (s *Source) inlined(function ast.Node, doc *ast.CommentGroup, signature *types.Signature, body *ast.BlockStmt) Summary {
	if signature.Results().Len() == 0 || doc != nil && slices.ContainsFunc(doc.List, func(c *ast.Comment) bool { return strings.HasPrefix(c.Text, "//go:noinline") }) {
		return Summary{}
	}
	in := &inliner{Source: s, function: function}
	ast.Inspect(body, in.visit)
	// Callees come last, since one of another package may have to be loaded.
	for _, fn := range in.calls {
		if in.stays || in.cost > inlineBudget {
			break
		}
		callee := s.Of(fn)
		in.cost, in.stays, in.varies = in.cost+callee.Cost, !callee.Vanishes, in.varies || !callee.Folds
		in.looped = in.looped || callee.Loops
	}
	// A check of bounds stays, and with it any loop that works out the index.
	if in.stays || in.looped && in.checked || in.cost > inlineBudget {
		return Summary{}
	}
	return Summary{Vanishes: true, Folds: !in.varies, Loops: in.looped, Cost: in.cost}
}

func (in *inliner) walk(nodes ...ast.Node) {
	for _, node := range nodes {
		if node != nil {
			ast.Inspect(node, in.visit)
		}
	}
}

func (in *inliner) visit(node ast.Node) bool {
	if in.stays || in.cost > inlineBudget {
		return false
	}
	if e, ok := node.(ast.Expr); ok {
		return in.expr(e)
	}
	switch n := node.(type) {
	case nil, *ast.BlockStmt, *ast.ExprStmt, *ast.DeclStmt, *ast.EmptyStmt:
	case *ast.GenDecl:
		return n.Tok == token.VAR
	case *ast.ValueSpec:
		in.cost += 2 * len(n.Names)
		if len(n.Values) == 0 {
			in.cost += len(n.Names)
		} else {
			in.cost++
		}
	case *ast.AssignStmt:
		in.cost++
		for _, target := range n.Lhs {
			in.assigns(target)
		}
		in.stays = in.stays || n.Tok == token.ADD_ASSIGN && IsBasic(in.Info.TypeOf(n.Lhs[0]), types.IsString)
	case *ast.IncDecStmt:
		in.cost += 2
		in.assigns(n.X)
	case *ast.IfStmt:
		if c := in.Info.Types[n.Cond].Value; c != nil {
			in.walk(n.Init, map[bool]ast.Stmt{true: n.Body, false: n.Else}[constant.BoolVal(c)])
			return false
		}
		in.cost++
	case *ast.ForStmt:
		// A loop that the data ends has to run, used or not.
		in.stays = in.stays || n.Post == nil || n.Init == nil || !counts(n)
		in.loop(n.Init, n.Cond, n.Post, n.Body)
		return false
	case *ast.RangeStmt:
		switch t := in.Info.TypeOf(n.X).Underlying(); t.(type) {
		case *types.Map, *types.Chan, *types.Signature:
			in.stays = true
		default:
			in.stays = in.stays || IsBasic(t, types.IsString)
		}
		in.assigns(n.Key)
		in.assigns(n.Value)
		in.loop(n.Key, n.Value, n.X, n.Body)
		return false
	case *ast.ReturnStmt, *ast.BranchStmt:
		in.cost++
		jump, _ := n.(*ast.BranchStmt)
		in.stays = in.stays || in.loops > 0 && (jump == nil || jump.Tok != token.CONTINUE) || jump != nil && jump.Tok == token.GOTO
		return jump == nil
	case *ast.SwitchStmt:
		in.cost++
		in.stays = in.stays || n.Tag != nil && !isScalar(in.Info.TypeOf(n.Tag))
	case *ast.CaseClause:
		in.cost++
	default:
		in.stays = true
	}
	return true
}

func counts(loop *ast.ForStmt) bool {
	condition, ok := loop.Cond.(*ast.BinaryExpr)
	post, isAssignment := loop.Post.(*ast.AssignStmt)
	return ok && condition.Op != token.LAND && (!isAssignment || post.Tok == token.ADD_ASSIGN || post.Tok == token.SUB_ASSIGN)
}

func (in *inliner) loop(parts ...ast.Node) {
	in.cost, in.varies, in.looped = in.cost+1, true, true
	in.loops++
	in.walk(parts...)
	in.loops--
}

// assigns notes a write, which is harmless only within a local variable.
func (in *inliner) assigns(target ast.Expr) {
	switch e := ast.Unparen(target).(type) {
	case nil:
	case *ast.Ident:
		if e.Name != "_" && in.Info.Defs[e] != nil {
			in.cost += 2 // its declaration
		}
		in.stays = in.stays || e.Name != "_" && !in.local(e)
	case *ast.SelectorExpr:
		in.stays = in.stays || in.Info.Selections[e] == nil || in.Info.Selections[e].Indirect()
		in.assigns(e.X)
	default:
		in.stays = true // even a local array is kept in memory
	}
}

func (in *inliner) local(id *ast.Ident) bool {
	object := in.Info.ObjectOf(id)
	return object != nil && in.function.Pos() <= object.Pos() && object.Pos() < in.function.End()
}

func (in *inliner) expr(expr ast.Expr) bool {
	if known := in.Info.Types[expr]; known.IsType() {
		return false
	} else if known.Value != nil {
		in.cost++
		return false
	}
	in.cost++
	switch e := expr.(type) {
	case *ast.ParenExpr:
		in.cost--
	case *ast.Ident:
		_, variable := in.Info.ObjectOf(e).(*types.Var)
		in.varies = in.varies || variable && !in.local(e)
	case *ast.SelectorExpr:
		if selection := in.Info.Selections[e]; selection != nil {
			in.cost += len(selection.Index()) - 1
			in.varies = in.varies || selection.Indirect()
			in.walk(e.X)
		} else {
			in.varies = true
		}
		return false
	case *ast.IndexExpr:
		_, isMap := in.Info.TypeOf(e.X).Underlying().(*types.Map)
		in.stays, in.varies = in.stays || isMap, true
		in.checked = in.checked || in.loops == 0 && in.Info.Types[e.Index].Value == nil
	case *ast.SliceExpr, *ast.StarExpr:
		in.varies = true
	case *ast.UnaryExpr:
		in.stays = in.stays || e.Op == token.ARROW || e.Op == token.AND
	case *ast.BinaryExpr:
		isNil := in.Info.Types[e.X].IsNil() || in.Info.Types[e.Y].IsNil()
		in.stays = in.stays || !isNil && !isScalar(in.Info.TypeOf(e.X))
	case *ast.CompositeLit:
		_, isStruct := in.Info.TypeOf(e).Underlying().(*types.Struct)
		in.stays = in.stays || !isStruct
		for _, element := range e.Elts {
			if pair, ok := element.(*ast.KeyValueExpr); ok {
				element = pair.Value
			}
			in.cost++
			in.walk(element)
		}
		return false
	case *ast.CallExpr:
		in.call(e)
		return false
	default:
		in.stays = true
	}
	return true
}

func (in *inliner) call(e *ast.CallExpr) {
	for _, arg := range e.Args {
		in.walk(arg)
	}
	switch fun, fn := in.Info.Types[e.Fun], typeutil.StaticCallee(in.Info, e); {
	case fun.IsType():
		from := in.Info.TypeOf(e.Args[0])
		if types.Identical(from.Underlying(), fun.Type.Underlying()) || sameBits(from, fun.Type) {
			in.cost--
		} else if !isScalar(from) || !isScalar(fun.Type) {
			in.stays = true
		}
	case fun.IsBuiltin():
		name := typeutil.Callee(in.Info, e).Name()
		if name == "panic" && in.Info.Types[e.Args[0]].Value != nil {
			in.cost++
			return
		}
		in.stays = in.stays || !slices.Contains([]string{"len", "cap", "min", "max", "real", "imag", "complex"}, name) ||
			name[0] == 'm' && !isScalar(in.Info.TypeOf(e))
	case fn == nil || fn.Signature().Variadic():
		in.stays = true
	default:
		in.cost++
		if selector, ok := ast.Unparen(e.Fun).(*ast.SelectorExpr); ok && fn.Signature().Recv() != nil {
			in.walk(selector.X)
		}
		if fn.Signature().TypeParams().Len()+fn.Signature().RecvTypeParams().Len() > 0 {
			in.cost += 2 // the dictionary
		}
		in.calls = append(in.calls, fn)
	}
}
