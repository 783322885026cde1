package benchlint

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/tare/tare/internal/analysis/benchmodel"
)

func errorIgnored() rule {
	return rule{
		name:    "error-ignored",
		summary: "the error of the measured call is never examined",
		detail: `If the input breaks, or a change makes the call fail, the benchmark times the quick
way out and shows a speed-up. Writers that never fail are let be, as is a call that
is checked once outside the loop.`,
		wrong: `
for b.Loop() {
	strconv.Atoi(input)
}`,
		right: `
for b.Loop() {
	if _, err := strconv.Atoi(input); err != nil {
		b.Fatal(err)
	}
}`,
		check: checkErrorIgnored,
	}
}

func checkErrorIgnored(b *benchmark) []fault {
	if named(b, "invalid", "error", "fail", "malformed", "notfound", "nosuch", "bogus", "corrupt") && !named(b, "ignor", "uncheck", "drop") {
		return nil
	}
	for _, loop := range b.Measured {
		calls := operations(loop)
		for _, s := range calls {
			if !s.Errs || b.Examined(s.Node.(*ast.CallExpr)) || s.Deferred || s.Under(benchmodel.Callback) != nil && loop.Holds(s.Under(benchmodel.Callback)) ||
				incidental(s) || cannotFail(b, s) || checkedOtherwise(b, s, loop) || meantToFail(b, s) || !isChief(b, s, calls) {
				continue
			}
			return []fault{{at: s, remedy: "check it, and call b.Fatal", fix: checkError(b, s),
				message: fmt.Sprintf("the error of %s is never examined, so if it fails, the quick way out is timed and looks like a speed-up", called(s))}}
		}
	}
	return nil
}

// incidental reports whether a call tidies up or rewinds, or makes the error that
// is its purpose.
func incidental(s *step) bool {
	if s.Func == nil {
		return false
	}
	name := s.Func.Name()
	for param := range s.Func.Signature().Params().Variables() {
		if benchmodel.IsError(param.Type()) {
			return true
		}
	}
	return s.Package() == "errors" || s.Begins("Err") || strings.HasSuffix(name, "Error") || strings.HasSuffix(name, "Errorf") ||
		strings.HasSuffix(name, "Deadline") || name == "RemoveAll" || name == "Remove" && s.Package() == "os" ||
		slices.Contains([]string{"Close", "Seek", "Reset", "Flush", "Sync", "Serve", "Unwrap", "Cause", "Stop", "Shutdown", "Rollback", "UnreadByte", "UnreadRune"}, name)
}

// cannotFail reports whether a call's error is always nil.
func cannotFail(b *benchmark, s *step) bool {
	neverFails := func(node ast.Node) bool {
		literal, ok := node.(*ast.FuncLit)
		return ok && b.Package.NeverFails(b.Package.Info.TypeOf(literal).(*types.Signature), literal.Body)
	}
	// A walk most likely returns what its visitor does.
	if slices.ContainsFunc(s.Node.(*ast.CallExpr).Args, func(arg ast.Expr) bool { return neverFails(arg) }) {
		return true
	}
	if s.Func == nil {
		return s.Followed && neverFails(parent(b.Package, s.Steps[0].Node))
	}
	name, pkg := s.Func.Name(), s.Package()
	writes := s.Begins("Write") || s.Begins("Fprint") && pkg == "fmt"
	switch {
	case name == "Read" && strings.Contains(pkg, "rand"), pkg == "fmt" && s.Begins("Print"):
		return true
	case writes && name != "WriteTo" && pkg != "encoding/binary" && (slices.ContainsFunc(s.Args[:min(2, len(s.Args))], infallible) || infallibleType(receiverType(b, s))):
		return true
	case s.Begins("Read") && name != "ReadFrom" && s.Func.Signature().Recv() != nil && (inMemory(s.Args[0]) || infallibleType(receiverType(b, s))):
		return true // but for the end of the input, which state-carried looks for
	case pkg == "io" && s.Begins("Copy"):
		return infallible(s.Args[0]) && inMemory(s.Args[1])
	case s.Name == "io.ReadAll" || name == "WriteTo" && len(s.Args) == 2 && infallible(s.Args[1]):
		return inMemory(s.Args[0])
	case name == "ReadFrom" && len(s.Args) == 2:
		return infallible(s.Args[0]) && inMemory(s.Args[1])
	}
	return (s.Followed || !standard(s)) && b.Package.Of(s.Func).NeverFails
}

// receiverType returns the type that the source gives to the receiver of a call, or
// else to its first argument.
func receiverType(b *benchmark, s *step) types.Type {
	call := s.Node.(*ast.CallExpr)
	if selector, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok && b.Package.Info.Selections[selector] != nil {
		return b.Package.Info.TypeOf(selector.X)
	} else if len(call.Args) > 0 {
		return b.Package.Info.TypeOf(call.Args[0])
	}
	return nil
}

// infallible reports whether v is a writer that never fails.
func infallible(v benchmodel.Value) bool {
	if o := v.Object; o != nil {
		if o.Origin == "io.Discard" || o.Origin == "io/ioutil.Discard" || strings.HasPrefix(o.Origin, "hash/") || strings.HasPrefix(o.Origin, "crypto/sha") || o.Origin == "crypto/md5.New" {
			return true
		}
		if strings.HasPrefix(o.Origin, "bufio.NewWriter") && len(o.Wraps) > 0 {
			return infallible(o.Wraps[0])
		}
	}
	return infallibleType(v.Type)
}

func infallibleType(t types.Type) bool {
	if t == nil {
		return false
	}
	sum, _, _ := types.LookupFieldOrMethod(t, true, nil, "BlockSize") // of a hash.Hash
	return sum != nil || slices.Contains([]string{"bytes.Buffer", "strings.Builder", "net/http/httptest.ResponseRecorder"}, benchmodel.TypeName(t))
}

func inMemory(v benchmodel.Value) bool {
	return slices.Contains([]string{"bytes.Buffer", "bytes.Reader", "strings.Reader"}, benchmodel.TypeName(v.Type))
}

// checkedOtherwise reports whether a failure of s would show: the same function has
// its error examined elsewhere in the benchmark, or another result is checked.
func checkedOtherwise(b *benchmark, s, loop *step) bool {
	for at := b; at != nil; at = at.Parent {
		if at.Root.Has(func(other *step) bool {
			call, ok := other.Node.(*ast.CallExpr)
			if !ok || !other.Errs || !other.Own || !b.Examined(call) {
				return false
			}
			// A writer keeps its first error for Flush or Close.
			finishes := other.Func != nil && (other.Func.Name() == "Flush" || other.Func.Name() == "Close") && len(other.Args) > 0 && len(s.Args) > 0 && other.Args[0].Object.May(s.Args[0].Object)
			return finishes || !loop.Holds(other) && (s.Func != nil && other.Func == s.Func || s.Func == nil && called(other) == called(s))
		}) {
			return true
		}
	}
	assignment, ok := parent(b.Package, s.Node).(*ast.AssignStmt)
	if !ok {
		return false
	}
	var results []types.Object
	for _, target := range assignment.Lhs {
		if id, ok := target.(*ast.Ident); ok && !benchmodel.IsError(b.Package.Info.TypeOf(id)) {
			results = append(results, b.Package.Info.ObjectOf(id))
		}
	}
	return failsOn(b, s, results)
}

// meantToFail reports whether the input of a call says that it is a bad one, or comes
// from a table that has a column for the error to expect.
func meantToFail(b *benchmark, s *step) bool {
	return slices.ContainsFunc(s.Node.(*ast.CallExpr).Args, func(arg ast.Expr) bool {
		if selector, ok := arg.(*ast.SelectorExpr); ok && b.Package.Info.Selections[selector] != nil {
			if row, ok := b.Package.Info.TypeOf(selector.X).Underlying().(*types.Struct); ok {
				return slices.ContainsFunc(slices.Collect(row.Fields()), func(f *types.Var) bool {
					return benchmodel.IsError(f.Type()) || strings.HasSuffix(strings.ToLower(f.Name()), "err")
				})
			}
		}
		return hasWord(types.ExprString(arg), "invalid", "malformed", "corrupt", "not-exist", "nonexistent")
	})
}

// isChief reports whether a call may be the one that the benchmark is about. If the
// loop checks another call, then one of the standard library is most likely there
// to serve it, as when a body is drained or a request is made.
func isChief(b *benchmark, s *step, calls []*step) bool {
	if s.Func != nil && named(b, s.Func.Name()) {
		return true
	}
	serves := slices.Contains([]string{"io", "io/ioutil", "fmt", "bufio"}, s.Package()) || strings.HasPrefix(s.Name, "net/http.NewRequest")
	return !serves || !slices.ContainsFunc(calls, func(other *step) bool {
		return other != s && !other.Holds(s) && !incidental(other) && (other.Errs && b.Examined(other.Node.(*ast.CallExpr)) || !standard(other))
	})
}

// checkError returns the edits that check a call whose results are all dropped.
func checkError(b *benchmark, s *step) []analysis.TextEdit {
	p, call := b.Package, s.Node.(*ast.CallExpr)
	statement := parent(p, call)
	if assignment, ok := statement.(*ast.AssignStmt); ok {
		if len(assignment.Rhs) > 1 || slices.ContainsFunc(assignment.Lhs, func(e ast.Expr) bool { return types.ExprString(e) != "_" }) {
			return nil
		}
	} else if _, ok := statement.(*ast.ExprStmt); !ok {
		return nil
	}
	results := p.Info.TypeOf(call.Fun).Underlying().(*types.Signature).Results()
	name := nameOfB(p, call)
	_, inBlock := parent(p, statement).(*ast.BlockStmt)
	// A literal outside brackets, as in T{}.Check(), may not stand in the header of an if.
	hasLiteral := contains(call.Fun, func(node ast.Node) bool { _, ok := node.(*ast.CompositeLit); return ok })
	if !inBlock || hasLiteral || name == "" || name == "err" || s.Under(benchmodel.Go, benchmodel.Parallel) != nil || !benchmodel.IsError(results.At(results.Len()-1).Type()) {
		return nil
	}
	indent := indentOf(p, statement)
	return []analysis.TextEdit{
		replace(statement.Pos(), call.Pos(), "if "+strings.Repeat("_, ", results.Len()-1)+"err := "),
		replace(statement.End(), statement.End(), fmt.Sprintf("; err != nil {\n%s\t%s.Fatal(err)\n%[1]s}", indent, name)),
	}
}
