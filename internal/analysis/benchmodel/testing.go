package benchmodel

import (
	"go/ast"
	"go/types"
	"slices"
)

// benchmark reads the function that is the body of b.
func (in *interpreter) benchmark(b *Benchmark, body Value) {
	b.Package, b.examined = in.Package, in.examined
	object := &Object{Born: in.clock, bench: b}
	b.count = &Cell{Name: "N", countOf: b, value: Value{Num: (&symbol{op: opN, bench: b}).num()}}
	in.clock++
	b.Root = &Step{Order: in.clock}
	in.Benchmarks = append(in.Benchmarks, b)

	bench, open, literals := in.bench, in.open, in.literals
	in.bench, in.open, in.literals = b, b.Root, make(map[*ast.FuncLit]bool)
	node := ast.Expr(b.Decl.Name)
	if b.Run != nil {
		node = b.Run.Node.(ast.Expr)
	}
	t := in.Info.Defs[b.Decl.Name].(*types.Func).Signature().Params().At(0).Type()
	in.aside(func() { in.invoke(&call{node: node, fun: body, args: []Value{{Object: object, Type: t}}}) })
	if o := body.Object; o != nil && o.function != nil {
		if decl := in.Decl(o.function.object); decl != nil {
			b.Func = decl
		} else if o.function.literal != nil {
			b.Func = o.function.literal
		}
	}
	for literal, read := range in.literals {
		if _, known := literals[literal]; known && read {
			literals[literal] = true
		} else if !known && !read {
			in.lose(literal)
		}
	}
	b.Root.End = in.clock
	in.bench, in.open, in.literals = bench, open, literals
}

// noteLiteral remembers a literal that captures a B. If it is never seen to be
// called, then anything may have been done with that B.
func (in *interpreter) noteLiteral(e *ast.FuncLit) {
	if _, known := in.literals[e]; known || !in.frame.harness {
		return
	}
	for node := range ast.Preorder(e.Body) {
		if id, ok := node.(*ast.Ident); ok {
			if v, ok := in.Info.Uses[id].(*types.Var); ok && TypeName(v.Type()) == "testing.B" && (v.Pos() < e.Pos() || v.Pos() > e.End()) {
				in.literals[e] = false
				return
			}
		}
	}
}

// lose notes that what is done with the benchmark's B can no longer be followed.
func (in *interpreter) lose(node ast.Node) {
	in.emit(&Step{Kind: Escape, Node: node, Bench: in.bench, Name: "lost"})
}

// hide notes that v goes where it cannot be followed, with any B that it holds.
func (in *interpreter) hide(node ast.Node, v Value) {
	for _, o := range reach(v) {
		if o.bench != nil {
			in.emit(&Step{Kind: Escape, Node: node, Bench: o.bench, Name: "held"})
		} else if o.points != nil && o.points.countOf != nil {
			in.emit(&Step{Kind: Escape, Node: node, Bench: o.points.countOf, Name: "held"})
		}
	}
}

// hand notes that v goes to unseen code, as a parameter of type t.
func (in *interpreter) hand(node ast.Node, v Value, t types.Type) {
	switch b := v.bench(); {
	case b == nil:
		in.hide(node, v)
	case hasMethod(t, "Errorf", "Fatalf", "Fatal", "Logf", "Helper", "Cleanup") && !hasMethod(t, "ResetTimer", "StopTimer", "Loop", "Run"):
		in.emit(&Step{Kind: Lend, Node: node, Bench: b, Name: TypeName(t)})
	default:
		in.emit(&Step{Kind: Escape, Node: node, Bench: b})
	}
}

// testingMethod makes a call if it is of a method of B or PB, by whatever route.
func (in *interpreter) testingMethod(c *call, step *Step) (results []Value, ok bool) {
	receiver := step.Func.Signature().Recv()
	if receiver == nil || len(step.Args) == 0 {
		return nil, false
	}
	self, args, name := step.Args[0], step.Args[1:], step.Func.Name()
	switch t := TypeName(receiver.Type()); {
	case self.bench() != nil:
		step.Bench = self.bench()
	case self.Object != nil && self.Object.parallel != nil:
		step.Bench = self.Object.parallel
	case t == "testing.B" || t == "testing.PB":
		in.lose(c.node)
	case t != "testing.common" && t != "testing.TB":
		return nil, false
	}
	step.Kind, step.Name, step.Args = Method, name, args
	in.emit(step)
	for _, v := range args {
		in.examine(v)
	}
	switch name {
	case "Fatal", "Fatalf", "FailNow", "Skip", "Skipf", "SkipNow":
		in.abort(c.node)
	case "Loop", "Next":
		if loop := step.Under(Repeat); loop != nil && step.Bench != nil {
			loop.Loop.Style, loop.Loop.Bench = map[string]Style{"Loop": ByLoop, "Next": ByNext}[name], step.Bench
		}
	case "Run":
		in.subBenchmark(step, args[0], args[1])
	case "RunParallel":
		pb := Value{Object: &Object{Born: in.clock, parallel: step.Bench}}
		in.later(&Step{Kind: Parallel, Node: c.node, Bench: step.Bench}, args[0], pb)
	case "Cleanup":
		in.later(&Step{Kind: Cleanup, Node: c.node}, args[0])
	}
	return in.unknownResults(c, ""), true
}

func (in *interpreter) abort(node ast.Node) {
	in.emit(&Step{Kind: Abort, Node: node})
	in.dead = true
}

// later reads a function that something else will call.
func (in *interpreter) later(step *Step, fun Value, args ...Value) {
	in.nest(step, func() {
		in.aside(func() { in.invoke(&call{node: step.Node.(ast.Expr), fun: fun, args: args}) })
	})
}

func (in *interpreter) subBenchmark(run *Step, name, body Value) {
	if in.scouting {
		return
	}
	bodies := []*Object{nil}
	if body.Object != nil {
		bodies = slices.Clone(body.Object.choices())
	}
	for _, o := range bodies {
		child := &Benchmark{Decl: in.bench.Decl, Parent: in.bench, Run: run}
		if name.text != nil {
			child.Name = *name.text
		}
		in.bench.Children = append(in.bench.Children, child)
		in.benchmark(child, Value{Object: o})
	}
}
