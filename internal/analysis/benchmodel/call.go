package benchmodel

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/tare/tare/internal/analysis/callee"
)

// A call is a function with its arguments, ready to run.
type call struct {
	node      ast.Expr
	fun       Value
	args      []Value
	signature *types.Signature // nil if the results are of no interest
}

// prepare evaluates the function and the arguments of a call, and returns what
// makes the call. Go and defer put time between the two.
func (in *interpreter) prepare(e *ast.CallExpr) func() []Value {
	fun := in.Info.Types[e.Fun]
	if fun.IsType() {
		v := in.convert(in.eval(e.Args[0]), fun.Type)
		return func() []Value { return []Value{v} }
	}
	c := &call{node: e}
	if !fun.IsBuiltin() {
		c.fun = in.eval(e.Fun)
		c.signature, _ = fun.Type.Underlying().(*types.Signature)
	}
	if len(e.Args) > 0 && in.Info.Types[e.Args[0]].IsType() { // make and new
		c.args = append([]Value{{}}, in.list(e.Args[1:], 0)...)
	} else {
		c.args = in.list(e.Args, 0)
	}
	if fun.IsBuiltin() {
		return func() []Value { return []Value{in.builtin(e, c.args).typed(in.Info.TypeOf(e))} }
	}
	return func() []Value { return in.invoke(c) }
}

// method returns the value of a selector that names a function.
func (in *interpreter) method(e *ast.SelectorExpr, fn *types.Func) Value {
	selection := in.Info.Selections[e]
	if selection == nil || selection.Kind() == types.MethodExpr {
		return in.functionValue(&function{object: fn})
	}
	path, t := selection.Index(), selection.Recv()
	var receiver Value
	if wants := fn.Signature().Recv(); len(path) == 1 && wants != nil && is[*types.Pointer](wants.Type()) && !is[*types.Pointer](t) {
		receiver = in.address(e.X).typed(wants.Type())
	} else {
		receiver, t = in.embedded(in.use(e.X), t, path[:len(path)-1])
	}
	// An interface whose content is known, which may itself embed an interface.
	for range 4 {
		if !types.IsInterface(t) || receiver.Type == nil || receiver.bench() != nil {
			break
		}
		found, path, _ := types.LookupFieldOrMethod(receiver.Type, true, fn.Pkg(), fn.Name())
		concrete, ok := found.(*types.Func)
		if !ok {
			break
		}
		fn = concrete
		receiver, t = in.embedded(receiver, receiver.Type, path[:len(path)-1])
	}
	return in.functionValue(&function{object: fn, receiver: &receiver})
}

func (in *interpreter) invoke(c *call) []Value {
	var f *function
	if o := c.fun.Object; o != nil && len(o.either) > 0 && every(o.either, func(o *Object) bool { return o.function != nil }) && in.frame.own {
		return in.invokeEither(c)
	} else if o != nil {
		f = o.function
	}
	step := &Step{Kind: Call, Node: c.node, Args: c.args}
	switch {
	case f == nil:
		f = &function{}
	case f.yield != nil:
		f.yield(c.args)
		return []Value{truth(true)}
	case f.receiver != nil:
		step.Args = append([]Value{*f.receiver}, c.args...)
	}
	if f.object != nil {
		step.Func, step.Name = f.object.Origin(), f.object.Origin().FullName()
		if results, ok := in.testingMethod(c, step); ok {
			return results
		}
	}
	var results []Value
	in.nest(step, func() {
		if node := in.followable(f, step); node != nil {
			step.Followed, results = true, in.enter(f, node, step, c)
		} else {
			results = in.unseen(c, step)
		}
	})
	if c.signature == nil {
		return results
	}
	results = append(results, make([]Value, max(0, c.signature.Results().Len()-len(results)))...)
	for i := range c.signature.Results().Len() {
		t := c.signature.Results().At(i).Type()
		if e, ok := c.node.(*ast.CallExpr); ok && IsError(t) {
			// Even if this input is seen to succeed: the point of a check is the day it does not.
			results[i].errors, results[i].isNil, step.Errs = append(slices.Clip(results[i].errors), e), false, true
		}
		if results[i].Object == nil && !results[i].isNil && !is[*types.Basic](t) {
			results[i].Object = unknown(t, in.clock).Object
		}
		results[i] = results[i].typed(t)
		step.Value = results[0]
	}
	return results
}

// invokeEither calls a function that is one of several.
func (in *interpreter) invokeEither(c *call) []Value {
	var arms []arm
	var returns [][]Value
	for _, o := range c.fun.Object.either {
		one := *c
		one.fun = Value{Object: o}
		arms = append(arms, arm{node: c.node, body: func() { returns = append(returns, in.invoke(&one)) }})
	}
	in.choose(c.node, "", arms)
	return in.joinAll(returns)
}

func (in *interpreter) joinAll(returns [][]Value) []Value {
	if len(returns) == 0 {
		return nil
	}
	values := slices.Clone(returns[0])
	for _, other := range returns[1:] {
		for i := range min(len(values), len(other)) {
			values[i] = in.join(values[i], other[i])
		}
	}
	return values
}

// followable returns the literal or declaration of f, if it is to be read.
func (in *interpreter) followable(f *function, step *Step) ast.Node {
	var node ast.Node
	if f.literal != nil {
		node = f.literal
	} else if decl := in.Decl(step.Func); decl != nil && decl.Body != nil {
		node = decl
	} else {
		return nil
	}
	// A helper such as measure(b, func() { ... }) may be under way twice over.
	underWay := 0
	for caller := in.frame; caller != nil; caller = caller.caller {
		if caller.node == node {
			underWay++
		}
	}
	if underWay > 1 || underWay == 1 && !slices.ContainsFunc(step.Args, func(v Value) bool { return v.bench() != nil }) {
		step.Recursive = true
		return nil
	}
	if in.frame.depth >= maxDepth || in.spent > lastFuel {
		return nil
	}
	if carriesB(step.Args) || f.literal != nil && f.outer.harness {
		return node
	}
	if in.frame.workDepth == 0 {
		in.workEnds = in.spent + workFuel
	}
	if in.frame.workDepth >= maxWorkDepth || in.spent > min(totalFuel, in.workEnds) || !in.inTest(node) && bodyOf(node).End()-bodyOf(node).Pos() > maxWorkSize {
		return nil
	}
	return node
}

func bodyOf(function ast.Node) *ast.BlockStmt {
	if decl, ok := function.(*ast.FuncDecl); ok {
		return decl.Body
	}
	return function.(*ast.FuncLit).Body
}

// carriesB reports whether values lead to a B or PB, or to a literal that may.
func carriesB(values []Value) bool {
	return slices.ContainsFunc(reach(values...), func(o *Object) bool {
		f := o.function
		return o.bench != nil || o.parallel != nil || f != nil && (f.yield != nil || f.literal != nil && f.outer.harness)
	})
}

// enter reads the body of a function, and returns its results.
func (in *interpreter) enter(fn *function, node ast.Node, step *Step, c *call) []Value {
	f := &frame{node: node, caller: in.frame, outer: fn.outer, cells: make(map[types.Object]*Cell), depth: in.frame.depth + 1}
	f.harness = f.outer != nil && f.outer.harness || slices.ContainsFunc(reach(step.Args...), func(o *Object) bool { return o.bench != nil || o.parallel != nil })
	f.own = in.inTest(node) || f.outer != nil && f.outer.own || slices.ContainsFunc(step.Args, func(v Value) bool { return v.bench() != nil })
	f.harness = f.harness && f.own
	if !f.harness {
		f.workDepth = in.frame.workDepth + 1
	}
	var signature *types.Signature
	if fn.literal != nil {
		signature, in.literals[fn.literal] = in.Info.TypeOf(fn.literal).(*types.Signature), true
	} else {
		signature = step.Func.Signature()
	}
	body := bodyOf(node)
	in.frame, f.results = f, signature.Results()
	in.bind(signature, step.Args, c.node)
	f.exit = in.newExit(&Step{Kind: Block, Node: body})
	in.nest(f.exit.step, func() { in.stmt(body) })
	in.meet(f.exit, f.exit.breaks)
	dead := in.dead
	for _, deferred := range slices.Backward(f.deferred) {
		in.dead = false
		deferred()
	}
	in.frame, in.dead = f.caller, dead

	// What a failed call returns beside its error says nothing of sizes.
	results := in.joinAll(slices.Concat(f.returns, f.failures))
	if good := in.joinAll(f.returns); len(good) > 0 {
		for i := range f.results.Len() {
			if !IsError(f.results.At(i).Type()) {
				results[i] = good[i]
			}
		}
	}
	return results
}

// bind gives values to the receiver, the parameters and the named results.
func (in *interpreter) bind(signature *types.Signature, args []Value, node ast.Expr) {
	params := callee.Parameters(signature)
	if e, ok := node.(*ast.CallExpr); signature.Variadic() && !(ok && e.Ellipsis.IsValid()) && len(args) >= len(params)-1 {
		rest := Value{Num: constant(float64(len(args) - len(params) + 1)), Object: in.newObject()}
		for i, v := range args[len(params)-1:] {
			in.examine(v)
			rest.Object.entries = append(rest.Object.entries, entry{Value{Num: constant(float64(i))}, v})
		}
		args = append(slices.Clone(args[:len(params)-1]), rest)
	}
	for i, param := range params {
		if i < len(args) {
			in.declare(param, args[i])
		} else {
			in.declare(param, unknown(param.Type(), in.clock))
		}
	}
	for result := range signature.Results().Variables() {
		if result.Name() != "" {
			v := zero(result.Type(), in.clock)
			v.isNil = IsError(result.Type())
			in.declare(result, v)
		}
	}
}

// spawn reads what a new goroutine does.
func (in *interpreter) spawn(node ast.Node, body func()) {
	in.nest(&Step{Kind: Go, Node: node}, func() { in.aside(body) })
}
