package benchmodel

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// An arm is one way through an if, switch or select.
type arm struct {
	node      ast.Node // the condition or the clause
	condition Value
	body      func()
}

// decided returns the truth of a condition, if that is known. While scouting,
// variables still hold the values of a loop's first turn, and decide nothing.
func (in *interpreter) decided(condition Value) (truth, ok bool) {
	c, ok := condition.Num.Const()
	return c != 0, ok && !in.scouting
}

func (in *interpreter) choose(node ast.Node, label string, arms []arm) {
	step := &Step{Kind: Choice, Node: node}
	e := in.newExit(step)
	e.label = label
	switch f := in.frame; node.(type) {
	case *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
		f.exits = append(f.exits, e)
		defer func() { f.exits = f.exits[:len(f.exits)-1] }()
	}
	in.nest(step, func() {
		for _, a := range arms {
			if len(arms) == 1 {
				in.nest(&Step{Kind: Block}, a.body)
			} else {
				in.nest(&Step{Kind: Arm, Node: a.node, Value: a.condition}, a.body)
			}
			if !in.dead {
				e.breaks = append(e.breaks, in.since(e))
			}
			in.undo(e)
		}
	})
	in.dead = true
	in.meet(e, e.breaks)
}

func (in *interpreter) ifStmt(s *ast.IfStmt) {
	in.stmt(s.Init)
	condition := in.use(s.Cond)
	switch truth, ok := in.decided(condition); {
	case in.dead:
	case ok && truth:
		in.stmt(s.Body)
	case ok:
		in.stmt(s.Else)
	default:
		in.choose(s, "", []arm{
			{s.Cond, condition, func() { in.stmt(s.Body) }},
			{s.Cond, condition, func() { in.stmt(s.Else) }},
		})
	}
}

func (in *interpreter) switchStmt(s *ast.SwitchStmt, label string) {
	in.stmt(s.Init)
	tag := truth(true)
	if s.Tag != nil {
		tag = in.use(s.Tag)
	}
	var arms []arm
	otherwise := arm{node: s, body: func() {}}
	for i, clause := range s.Body.List {
		c := clause.(*ast.CaseClause)
		a := arm{node: c, condition: truth(false), body: func() { in.cases(s.Body.List[i:]) }}
		if c.List == nil {
			otherwise.body = a.body
			continue
		}
		for _, e := range c.List {
			a.condition = arithmetic(token.LOR, a.condition, arithmetic(token.EQL, tag, in.use(e), nil), nil)
		}
		if truth, ok := in.decided(a.condition); ok && truth {
			otherwise = a
			break
		} else if !ok {
			arms = append(arms, a)
		}
	}
	in.choose(s, label, append(arms, otherwise))
}

// cases reads the first of these clauses, and those that it falls through to.
func (in *interpreter) cases(clauses []ast.Stmt) {
	body := clauses[0].(*ast.CaseClause).Body
	in.block(body)
	if len(body) > 0 {
		if last, ok := body[len(body)-1].(*ast.BranchStmt); ok && last.Tok == token.FALLTHROUGH {
			in.cases(clauses[1:])
		}
	}
}

func (in *interpreter) typeSwitch(s *ast.TypeSwitchStmt, label string) {
	in.stmt(s.Init)
	var v Value
	switch guard := s.Assign.(type) {
	case *ast.ExprStmt:
		v = in.use(ast.Unparen(guard.X).(*ast.TypeAssertExpr).X)
	case *ast.AssignStmt:
		v = in.use(ast.Unparen(guard.Rhs[0]).(*ast.TypeAssertExpr).X)
	}
	var arms []arm
	otherwise := arm{node: s, body: func() {}}
	for _, clause := range s.Body.List {
		c := clause.(*ast.CaseClause)
		a := arm{node: c, body: func() {
			if object := in.Info.Implicits[c]; object != nil {
				in.declare(object, v)
			}
			in.block(c.Body)
		}}
		if c.List == nil {
			otherwise = a
		} else if v.bench() == nil {
			arms = append(arms, a)
		} else if slices.ContainsFunc(c.List, func(e ast.Expr) bool { return holds(v, in.Info.TypeOf(e)) }) {
			otherwise = a
			break
		}
	}
	in.choose(s, label, append(arms, otherwise))
}

// holds reports whether an assertion of v, whose type is known, to t succeeds.
func holds(v Value, t types.Type) bool { return v.Type != nil && types.AssignableTo(v.Type, t) }
