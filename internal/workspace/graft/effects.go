package graft

import (
	"cmp"
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/tare/tare/internal/gosource"
)

// An effect is something that code does to state outside the test files.
// Renaming cannot give each side its own copy of that.
type effect struct {
	target symbol // the variable assigned, if it is the package's own
	text   string // identifies the effect across sides
	// A registration adds a flag, a driver or the like. It disturbs nothing
	// else but may panic if repeated. Any other effect is a setting, of which
	// the opposite holds.
	registration bool
}

// findEffects records the effects that can be recognised from syntax.
func (w *walker) findEffects() {
	for n := range ast.Preorder(w.node) {
		switch n := n.(type) {
		case *ast.AssignStmt:
			for _, lhs := range n.Lhs {
				if target, ok := w.outside(lhs); ok {
					w.addSetting(n, target)
				}
			}
		case *ast.CallExpr:
			w.callEffect(n)
		}
	}
}

func (w *walker) addSetting(n ast.Node, target symbol) {
	w.effects = append(w.effects, effect{target: target, text: w.digestOf(n)})
}

// outside reports whether e starts with a name from outside the test files.
func (w *walker) outside(e ast.Expr) (symbol, bool) {
	path := rootPath(e)
	if len(path) == 0 || !w.global(path[0]) {
		return symbol{}, false
	}
	sym := w.symbol(path[0].Name)
	if imp := w.qualifier(path[0]); imp != nil && len(path) > 1 {
		if !imp.self {
			return symbol{}, true
		}
		sym = symbol{name: path[1].Name}
	}
	return sym, w.side.tests[sym] == nil
}

func (w *walker) callEffect(call *ast.CallExpr) {
	if _, ok := w.outside(call.Fun); !ok {
		return
	}
	path := rootPath(call.Fun)
	name := path[len(path)-1].Name
	lower := strings.ToLower(name)
	imp := w.qualifier(path[0])
	switch {
	case strings.HasPrefix(lower, "set"), slices.Contains([]string{"Chdir", "GOMAXPROCS", "Seed", "Unsetenv"}, name):
		w.addSetting(call, symbol{})
	case imp != nil && imp.path == "flag":
		if key := firstString(call); key != "" && name != "Lookup" && name != "NewFlagSet" {
			w.effects = append(w.effects, effect{text: "flag " + key, registration: true})
		}
	case strings.Contains(lower, "register"), name == "Handle", name == "HandleFunc", imp != nil && imp.path == "expvar":
		key := cmp.Or(firstString(call), w.digestOf(call))
		w.effects = append(w.effects, effect{text: name + " " + key, registration: true})
	}
}

// firstString returns the first argument of call that is a string literal.
func firstString(call *ast.CallExpr) string {
	for _, arg := range call.Args {
		if lit, ok := arg.(*ast.BasicLit); ok && lit.Kind == token.STRING {
			return lit.Value
		}
	}
	return ""
}

// runs returns d and the test functions that it may call.
func (d *decl) runs() set[*decl] {
	return gosource.Reach([]*decl{d}, func(caller *decl) []*decl {
		return slices.DeleteFunc(slices.Clone(caller.needs), func(n *decl) bool {
			return n.setup || n.kind == varDecl || n.kind == constDecl || n.kind == unparsed
		})
	})
}

// linkSetup makes declarations need the set-up code that prepares them: code
// that may write a variable they use, and, for a benchmark, code in the same
// file that changes state outside the test files.
func (s *side) linkSetup() {
	setters := map[symbol][]*decl{}
	for _, d := range s.decls {
		if !d.setup {
			continue
		}
		for callee := range d.runs() {
			if callee == d && d.kind == varDecl && len(d.names) > 0 {
				d.setupEffects = append(d.setupEffects, d.effects...)
				continue // its arguments are only read, as in var b = compress(a)
			}
			for _, r := range callee.refs {
				if v := s.tests[r.symbol]; r.written && v != nil && v.kind == varDecl {
					setters[r.symbol] = append(setters[r.symbol], d)
				}
			}
			for _, e := range callee.effects {
				d.setupEffects = append(d.setupEffects, e)
				setters[e.target] = append(setters[e.target], d)
			}
		}
	}
	for _, d := range s.decls {
		for _, r := range d.refs {
			// A test variable mentions its own name, and passes the need on.
			if v := s.tests[r.symbol]; v == nil || v == d {
				d.needs = append(d.needs, setters[r.symbol]...)
			}
		}
		if len(d.benchmarks()) == 0 {
			continue
		}
		for _, other := range d.file.decls {
			if len(other.setupEffects) > 0 && (len(other.names) == 0 || other.isTestMain()) {
				d.needs = append(d.needs, other)
			}
		}
	}
}
