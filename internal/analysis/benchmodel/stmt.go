package benchmodel

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

func (in *interpreter) block(list []ast.Stmt) {
	for _, s := range list {
		if in.dead {
			return
		}
		in.stmt(s)
	}
}

func (in *interpreter) stmt(stmt ast.Stmt) {
	label := in.frame.label
	in.frame.label = ""
	switch s := stmt.(type) {
	case *ast.BlockStmt:
		in.block(s.List)
	case *ast.LabeledStmt:
		in.frame.label = s.Label.Name
		in.stmt(s.Stmt)
	case *ast.ExprStmt:
		in.values(s.X)
	case *ast.DeclStmt:
		in.declaration(s.Decl.(*ast.GenDecl))
	case *ast.AssignStmt:
		in.assignment(s)
	case *ast.IncDecStmt:
		by := map[token.Token]float64{token.INC: 1, token.DEC: -1}[s.Tok]
		in.update(s, s.X, func(v Value) Value { return Value{Num: v.Num.plus(by, constant(1))} })
	case *ast.SendStmt:
		channel, v := in.eval(s.Chan), in.use(s.Value)
		in.hide(s, v)
		in.emit(&Step{Kind: Send, Node: s, Value: channel})
	case *ast.GoStmt:
		call := in.prepare(s.Call)
		in.spawn(s, func() { call() })
	case *ast.DeferStmt:
		call := in.prepare(s.Call)
		in.frame.deferred = append(in.frame.deferred, func() {
			first := len(in.open.Steps)
			call()
			for _, step := range in.open.Steps[first:] {
				step.Deferred = true
			}
		})
	case *ast.ReturnStmt:
		in.returnFrom(s)
	case *ast.BranchStmt:
		in.jump(s)
	case *ast.IfStmt:
		in.ifStmt(s)
	case *ast.SwitchStmt:
		in.switchStmt(s, label)
	case *ast.TypeSwitchStmt:
		in.typeSwitch(s, label)
	case *ast.SelectStmt:
		var arms []arm
		for _, clause := range s.Body.List {
			c := clause.(*ast.CommClause)
			arms = append(arms, arm{node: c, body: func() { in.stmt(c.Comm); in.block(c.Body) }})
		}
		in.choose(s, label, arms)
	case *ast.ForStmt:
		in.forStmt(s, label)
	case *ast.RangeStmt:
		in.rangeStmt(s, label)
	}
}

func (in *interpreter) declaration(decl *ast.GenDecl) {
	for _, spec := range decl.Specs {
		if spec, ok := spec.(*ast.ValueSpec); ok && decl.Tok == token.VAR {
			values := in.list(spec.Values, len(spec.Names))
			for i, name := range spec.Names {
				if object := in.Info.Defs[name]; object != nil && len(spec.Values) == 0 {
					in.declare(object, zero(object.Type(), in.clock))
				} else {
					in.assign(spec, name, values[i])
				}
			}
		}
	}
}

// list evaluates expressions that give n values between them.
func (in *interpreter) list(exprs []ast.Expr, n int) []Value {
	var values []Value
	if len(exprs) == 1 {
		values = in.values(exprs[0])
	} else {
		for _, e := range exprs {
			values = append(values, in.eval(e))
		}
	}
	return append(values, make([]Value, max(0, n-len(values)))...)
}

func (in *interpreter) assignment(s *ast.AssignStmt) {
	if s.Tok == token.ASSIGN || s.Tok == token.DEFINE {
		values := in.list(s.Rhs, len(s.Lhs))
		for i, target := range s.Lhs {
			in.assign(s, target, values[i])
		}
		return
	}
	by := in.use(s.Rhs[0])
	in.update(s, s.Lhs[0], func(v Value) Value {
		return arithmetic(s.Tok-token.ADD_ASSIGN+token.ADD, v, by, in.Info.TypeOf(s.Lhs[0]))
	})
}

func (in *interpreter) update(s ast.Stmt, target ast.Expr, to func(Value) Value) {
	if _, ok := ast.Unparen(target).(*ast.IndexExpr); ok {
		in.assign(s, target, Value{})
	} else if c := in.place(target); c != nil {
		in.write(s, c, to(c.value).typed(in.Info.TypeOf(target)))
	}
}

func (in *interpreter) assign(s ast.Node, target ast.Expr, v Value) {
	t := in.Info.TypeOf(target)
	switch e := ast.Unparen(target).(type) {
	case nil:
		return
	case *ast.Ident:
		if e.Name == "_" {
			return
		}
		if object := in.Info.Defs[e]; object != nil {
			in.declare(object, v)
			return
		}
		if in.read[in.Info.Uses[e]] {
			in.examine(v)
		}
	case *ast.IndexExpr:
		container := in.eval(e.X)
		key := in.use(e.Index)
		in.examine(v)
		in.keep(container.Object, v)
		in.emit(&Step{Kind: Store, Node: s, Value: container, Args: []Value{key}})
		return
	case *ast.StarExpr:
		in.examine(v)
		if is[*types.Struct](t) || is[*types.Array](t) {
			in.touch(s, reach(in.eval(e.X)))
			return
		}
	case *ast.SelectorExpr:
		if in.read[in.Info.Uses[e.Sel]] || !in.inTest(s) {
			in.examine(v)
		}
	}
	if c := in.place(target); c != nil {
		if is[*types.Struct](t) {
			in.touch(s, reach(c.value)) // for those that hold its address
		}
		in.write(s, c, in.copied(v, t).typed(t))
	}
}

// keep notes that v is now an element of container.
func (in *interpreter) keep(container *Object, v Value) {
	if container != nil && v.Object != nil {
		c := in.cell(container, "[]", nil)
		c.value = in.join(c.value, v)
	}
}

func (in *interpreter) write(s ast.Node, c *Cell, v Value) {
	if c.countOf != nil {
		in.emit(&Step{Kind: WriteN, Node: s, Bench: c.countOf})
		return
	}
	in.emit(&Step{Kind: Write, Node: s, Cell: c, Value: v})
	if c.Owner != nil && c.Owner.Within != nil {
		in.emit(&Step{Kind: Store, Node: s, Name: "field", Value: *c.Owner.Within})
	}
	in.set(c, v)
}

func (in *interpreter) returnFrom(s *ast.ReturnStmt) {
	f := in.frame
	values := in.list(s.Results, f.results.Len())
	step := &Step{Kind: Break, Node: s, Target: f.exit.step}
	for i := range f.results.Len() {
		result := f.results.At(i)
		if c := f.cells[result]; c != nil && len(s.Results) == 0 {
			values[i] = c.value
		} else if c != nil {
			in.set(c, values[i]) // deferred calls may look at it
		}
		if IsError(result.Type()) && !values[i].isNil {
			step.Name = "error"
		}
	}
	if in.dead {
		return
	}
	if step.ReturnsError() {
		f.failures = append(f.failures, values)
	} else {
		f.returns = append(f.returns, values)
	}
	in.leave(step, f.exit, &f.exit.breaks)
}

func (in *interpreter) leave(step *Step, e *exit, paths *[]path) {
	in.emit(step)
	*paths = append(*paths, in.since(e))
	in.dead = true
}

func (in *interpreter) jump(s *ast.BranchStmt) {
	if s.Tok == token.GOTO {
		if in.frame.harness {
			in.lose(s)
		}
		return
	}
	for _, e := range slices.Backward(in.frame.exits) {
		switch {
		case s.Label != nil && s.Label.Name != e.label:
		case s.Tok == token.BREAK:
			in.leave(&Step{Kind: Break, Node: s, Target: e.step}, e, &e.breaks)
			return
		case s.Tok == token.CONTINUE && e.loops:
			in.leave(&Step{Kind: Continue, Node: s, Target: e.step}, e, &e.continues)
			return
		}
	}
}
