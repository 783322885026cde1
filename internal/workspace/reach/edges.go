package reach

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/tare/tare/internal/text/distinct"
)

// A declaration finds the edges of one declaration's node, and of its function literals'.
type declaration struct {
	*source
	node     *node
	syntax   ast.Node
	meaning  io.Writer // hears what its names refer to
	literals map[*ast.FuncLit]*node

	// These are made when they are first needed.
	changes map[*types.Var][]token.Pos // where its variables may change
	harness *bool
	users   map[*types.Var]ast.Node // the first literal of a harness that uses each
}

// visit takes in one piece of syntax. The stack has those around it, outermost first.
func (d *declaration) visit(syntax ast.Node, stack []ast.Node) bool {
	n := d.node
	if literal, ok := innermost[*ast.FuncLit](stack); ok {
		n = d.literals[literal]
	}
	switch syntax := syntax.(type) {
	case *ast.FuncLit:
		literal := &node{
			key: fmt.Sprintf("%s.func%d", d.node.key, len(d.literals)+1), name: d.node.name, uses: []string{n.key},
			file: n.file, body: d.offset(syntax.Body.Lbrace) + 1,
		}
		d.literals[syntax], d.nodes = literal, append(d.nodes, literal)
		d.function(n, literal.key, syntax, stack)
	case *ast.Ident:
		d.ident(n, syntax, stack)
	case *ast.BasicLit:
		if text, err := strconv.Unquote(syntax.Value); err == nil {
			n.addText(text)
		}
	case *ast.CallExpr:
		d.call(n, syntax, stack)
	case *ast.RangeStmt:
		if t := d.info.TypeOf(syntax.X); isFunc(t) || types.IsInterface(t) {
			n.calls = distinct.Append(n.calls, funcShape(t))
		}
	}
	d.conversions(n, syntax, stack)
	return true
}

func innermost[T ast.Node](stack []ast.Node) (found T, ok bool) {
	for _, n := range slices.Backward(stack) {
		if found, ok := n.(T); ok {
			return found, true
		}
	}
	return found, false
}

func isFunc(t types.Type) bool {
	_, ok := t.Underlying().(*types.Signature)
	return ok
}

// longestPath is the most bytes of a string that is taken for part of a file's path.
const longestPath = 200

func (n *node) addText(text string) {
	if len(text) > 1 && len(text) <= longestPath && !strings.Contains(text, "\n") {
		n.texts = append(n.texts, text)
	}
}

func (d *declaration) ident(n *node, id *ast.Ident, stack []ast.Node) {
	object := d.info.Uses[id]
	if _, imported := object.(*types.PkgName); imported || object == nil {
		return
	}
	for argument := range d.info.Instances[id].TypeArgs.Types() {
		d.box(n, argument) // generic code calls its methods as it would an interface's
	}
	function, _ := object.(*types.Func)
	dispatched := function != nil && isDispatched(function)
	if expr, outer := enclosing(id, stack); dispatched && !isCallOf(outer, expr) {
		n.detachedShapes = distinct.Append(n.detachedShapes, methodShape(function))
	}
	if object.Pkg() == nil {
		return
	}
	fmt.Fprintln(d.meaning, object.Pkg().Path())

	variable, _ := object.(*types.Var)
	_, constant := object.(*types.Const)
	switch foreign := !d.build.own(object.Pkg().Path()); {
	case foreign && constant:
	case foreign:
		n.foreign = distinct.Append(n.foreign, symbol{object.Pkg().Path(), object.Name()})
		d.handOver(n, foreignType(object))
	case function != nil && !dispatched:
		d.function(n, keyOf(function.Origin()), id, stack)
	case object.Parent() == object.Pkg().Scope():
		n.uses = distinct.Append(n.uses, keyOf(object))
		if variable != nil {
			d.variable(n, variable, id, stack)
		}
	case variable != nil && !variable.IsField():
		d.siblings(variable, stack)
	}
}

// isDispatched reports whether a function is the method of an interface, or of a type parameter.
func isDispatched(function *types.Func) bool {
	receiver := function.Signature().Recv()
	return receiver != nil && types.IsInterface(receiver.Type())
}

// foreignType returns the type in which own code may leave a function for foreign code, by using an object.
func foreignType(object types.Object) types.Type {
	if function, ok := object.(*types.Func); ok {
		return function.Signature().Results()
	}
	return object.Type()
}

// enclosing returns the whole of the expression that names something, with any qualifier, receiver,
// type arguments and brackets, and the syntax around that.
func enclosing(expr ast.Expr, stack []ast.Node) (whole ast.Expr, outer ast.Node) {
	for _, outer := range slices.Backward(stack) {
		var inner ast.Expr
		switch outer := outer.(type) {
		case *ast.ParenExpr:
			inner = outer.X
		case *ast.SelectorExpr:
			inner = outer.Sel
		case *ast.IndexExpr:
			inner = outer.X
		case *ast.IndexListExpr:
			inner = outer.X
		}
		if inner != expr {
			return expr, outer
		}
		expr = outer.(ast.Expr)
	}
	return expr, nil
}

func isCallOf(outer ast.Node, function ast.Expr) bool {
	call, ok := outer.(*ast.CallExpr)
	return ok && call.Fun == function
}

// function takes in the name of an own function, or a literal.
func (d *declaration) function(n *node, key string, expr ast.Expr, stack []ast.Node) {
	expr, outer := enclosing(expr, stack)
	switch call, inCall := outer.(*ast.CallExpr); {
	case inCall && call.Fun == expr && !isGo(call, stack):
		n.uses = distinct.Append(n.uses, key)
	case inCall && (call.Fun == expr || !d.isFollowed(call) && !d.isRun(call)):
		n.detached = distinct.Append(n.detached, key)
	default:
		n.holds = append(n.holds, target{key, funcShape(d.info.TypeOf(expr))})
		// The value of a method holds its receiver, as that of another may.
		selector, _ := expr.(*ast.SelectorExpr)
		n.siblingsShare = n.siblingsShare || d.info.Selections[selector] != nil && d.hasHarness()
	}
}

// isGo reports whether a call is that of a go statement on the stack.
func isGo(call *ast.CallExpr, stack []ast.Node) bool {
	statement, ok := innermost[*ast.GoStmt](stack)
	return ok && statement.Call == call
}

// isFollowed reports whether the source shows what becomes of the arguments of a call.
func (d *declaration) isFollowed(call *ast.CallExpr) bool {
	if callee := typeutil.StaticCallee(d.info, call); callee != nil {
		return d.build.own(callee.Pkg().Path())
	}
	_, literal := ast.Unparen(call.Fun).(*ast.FuncLit)
	return literal || d.info.Types[call.Fun].IsType() || d.info.Types[call.Fun].IsBuiltin()
}

func (d *declaration) isRun(call *ast.CallExpr) bool {
	callee := typeutil.StaticCallee(d.info, call)
	return callee != nil && callee.Name() == "Run" && callee.FullName() == "(*testing.B).Run"
}

// namesFunction reports whether an expression is a literal or a function's name, and no variable.
func (d *declaration) namesFunction(expr ast.Expr) bool {
	_, literal := ast.Unparen(expr).(*ast.FuncLit)
	return literal || typeutil.StaticCallee(d.info, &ast.CallExpr{Fun: expr}) != nil
}

func (d *declaration) call(n *node, call *ast.CallExpr, stack []ast.Node) {
	switch {
	case d.isFollowed(call):
		return
	case d.isRun(call):
		n.hasSubs, n.steady = true, append(n.steady, steadyCall{shape: funcShape(d.info.TypeOf(call.Args[len(call.Args)-1]))})
		return
	}
	// What goes into an interface is taken in as a conversion, and a function's name as that.
	arguments := d.typesOf(call.Args...)
	parameters := d.parametersOf(call, len(arguments))
	for i, t := range arguments {
		boxed := i >= len(parameters) || types.IsInterface(parameters[i])
		if named := len(arguments) == len(call.Args) && isFunc(t) && d.namesFunction(call.Args[i]); !boxed && !named {
			d.handOver(n, t)
		}
	}
	selector, _ := ast.Unparen(call.Fun).(*ast.SelectorExpr)
	switch callee, _ := typeutil.Callee(d.info, call).(*types.Func); {
	case callee == nil:
		d.dispatch(n, funcShape(d.info.TypeOf(call.Fun)), call.Fun, call, stack)
	case isDispatched(callee):
		d.dispatch(n, methodShape(callee), selector.X, call, stack)
	case d.info.Selections[selector] != nil:
		d.handOver(n, callee.Signature().Recv().Type())
	}
}
