package reach

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/tare/tare/internal/text/distinct"
)

// A method that nothing names can run only once a value of its type is in an interface.
// This file finds where values go into one, and what can be called from there.

// An exposure is what unknown code can call, given a value of some type. Reflection takes it as far as exported fields go.
type exposure struct {
	methods []target
	shapes  []string // of the functions within
	// assertable has those of the shapes that foreign code could get out of an interface without reflection.
	assertable []string
}

func (s *source) exposureOf(t types.Type) exposure {
	e, known := s.exposures[t]
	if !known {
		s.expose(t, &e, make(map[visit]bool), false)
		s.exposures[t] = e
	}
	return e
}

// A visit is a type, and whether it lies within an own one, which foreign code cannot name.
type visit struct {
	types.Type
	inOwn bool
}

func (s *source) expose(t types.Type, e *exposure, seen map[visit]bool, inOwn bool) {
	t = types.Unalias(t)
	if seen[visit{t, inOwn}] {
		return
	}
	seen[visit{t, inOwn}] = true
	var inner []types.Type
	switch t := t.(type) {
	case *types.Named:
		if pkg := t.Obj().Pkg(); pkg != nil && s.build.own(pkg.Path()) {
			inOwn = true
			// Promoted methods come with the embedded fields.
			for method := range t.Origin().Methods() {
				e.methods = append(e.methods, target{keyOf(method), methodShape(method)})
			}
		} else {
			inOwn = false // its own methods may call what it holds
		}
		inner = append(slices.Collect(t.TypeArgs().Types()), t.Origin().Underlying())
	case *types.Struct:
		for field := range t.Fields() {
			if field.Exported() || field.Embedded() {
				inner = append(inner, field.Type())
			}
		}
	case *types.Signature:
		e.shapes = distinct.Append(e.shapes, funcShape(t))
		if !inOwn {
			e.assertable = distinct.Append(e.assertable, funcShape(t))
		}
		inner = typesIn(t.Results())
	case *types.Tuple:
		inner = typesIn(t)
	case *types.Map:
		inner = []types.Type{t.Key(), t.Elem()}
	case interface{ Elem() types.Type }:
		inner = []types.Type{t.Elem()}
	}
	for _, t := range inner {
		s.expose(t, e, seen, inOwn)
	}
}

// handOver takes in that code which is not followed gets a value, and may call the functions in it.
func (s *source) handOver(n *node, t types.Type) {
	n.detachedShapes = distinct.Append(n.detachedShapes, s.exposureOf(t).shapes...)
}

// box takes in that a value goes into an interface.
func (s *source) box(n *node, t types.Type) {
	n.detachedShapes = distinct.Append(n.detachedShapes, s.exposureOf(t).assertable...)
	n.holds = distinct.Append(n.holds, s.exposureOf(t).methods...)
}

// conversions finds the values that one piece of syntax puts in interfaces. The cases are
// the places where the language asks that a value be assignable, and conversions.
func (d *declaration) conversions(n *node, syntax ast.Node, stack []ast.Node) {
	switch syntax := syntax.(type) {
	case *ast.AssignStmt:
		d.assign(n, d.typesOf(syntax.Rhs...), d.typesOf(syntax.Lhs...))
	case *ast.ValueSpec:
		for _, t := range d.typesOf(syntax.Values...) {
			d.assign(n, []types.Type{t}, d.typesOf(syntax.Type))
		}
	case *ast.ReturnStmt:
		d.assign(n, d.typesOf(syntax.Results...), d.resultsOf(stack))
	case *ast.CallExpr:
		arguments := d.typesOf(syntax.Args...)
		d.assign(n, arguments, d.parametersOf(syntax, len(arguments)))
	case *ast.CompositeLit:
		d.elements(n, syntax)
	case *ast.SendStmt:
		d.box(n, d.info.TypeOf(syntax.Value))
	case *ast.IndexExpr:
		if t := d.info.TypeOf(syntax.Index); t != nil {
			d.box(n, t)
		}
	case *ast.RangeStmt:
		if syntax.Tok == token.ASSIGN {
			d.box(n, d.info.TypeOf(syntax.X))
		}
	}
}

// assign boxes each value whose place is an interface. A place whose type is nil, as the blank one's is, keeps the value's.
func (d *declaration) assign(n *node, values, places []types.Type) {
	for i, value := range values {
		if i >= len(places) || places[i] != nil && types.IsInterface(places[i]) {
			d.box(n, value)
		}
	}
}

// typesOf returns the type of each value that some expressions give.
func (d *declaration) typesOf(exprs ...ast.Expr) (all []types.Type) {
	for _, expr := range exprs {
		t := d.info.TypeOf(expr)
		if tuple, ok := t.(*types.Tuple); ok {
			all = append(all, typesIn(tuple)...)
		} else {
			all = append(all, t)
		}
	}
	return all
}

func typesIn(tuple *types.Tuple) (all []types.Type) {
	for v := range tuple.Variables() {
		all = append(all, v.Type())
	}
	return all
}

// resultsOf returns the result types of the innermost function.
func (d *declaration) resultsOf(stack []ast.Node) []types.Type {
	if literal, ok := innermost[*ast.FuncLit](stack); ok {
		return typesIn(d.info.TypeOf(literal).(*types.Signature).Results())
	}
	return typesIn(d.info.Defs[d.syntax.(*ast.FuncDecl).Name].(*types.Func).Signature().Results())
}

// parametersOf returns the types that a call gives to so many arguments, or none if they are not known.
func (d *declaration) parametersOf(call *ast.CallExpr, arguments int) []types.Type {
	callee := d.info.Types[call.Fun]
	if callee.IsType() {
		return []types.Type{callee.Type}
	}
	signature, ok := callee.Type.Underlying().(*types.Signature)
	if !ok {
		return nil
	}
	parameters := typesIn(signature.Params())
	if !signature.Variadic() || call.Ellipsis.IsValid() {
		return parameters
	}
	rest, ok := parameters[len(parameters)-1].Underlying().(*types.Slice)
	parameters = parameters[:len(parameters)-1]
	for ok && len(parameters) < arguments {
		parameters = append(parameters, rest.Elem())
	}
	return parameters
}

func (d *declaration) elements(n *node, literal *ast.CompositeLit) {
	for i, element := range literal.Elts {
		var key ast.Expr
		if keyed, ok := element.(*ast.KeyValueExpr); ok {
			key, element = keyed.Key, keyed.Value
		}
		var places []types.Type
		switch t := literalType(d.info, literal).(type) {
		case *types.Struct:
			places = []types.Type{t.Field(i).Type()}
			if key != nil {
				places = d.typesOf(key)
			}
		case *types.Map:
			d.assign(n, d.typesOf(key), []types.Type{t.Key()})
			places = []types.Type{t.Elem()}
		case interface{ Elem() types.Type }:
			places = []types.Type{t.Elem()}
		}
		d.assign(n, d.typesOf(element), places)
	}
}
