package benchmodel

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/tare/tare/internal/analysis/callee"
)

// library makes a call of the standard library whose effect matters, filling in
// its results. It reports whether it knows the function.
func (in *interpreter) library(step *Step, results []Value) bool {
	args := step.Args
	emit := func(kind Kind, v Value) { in.emit(&Step{Kind: kind, Node: step.Node, Name: step.Name, Value: v}) }
	sized := func(n Num) {
		if len(results) > 0 {
			results[0].Num = n
		}
		emit(Bulk, Value{Num: n})
	}
	if len(args) == 0 {
		return false
	}
	last := args[len(args)-1]
	switch name := strings.Replace(step.Name, "/v2", "", 1); name {
	case "os.Exit", "runtime.Goexit", "log.Fatal", "log.Fatalf", "log.Fatalln", "log.Panic", "log.Panicf", "log.Panicln":
		in.abort(step.Node)
	case "sort.Ints", "sort.Strings", "sort.Float64s", "sort.Sort", "sort.Stable", "sort.Slice", "sort.SliceStable",
		"slices.Sort", "slices.SortFunc", "slices.SortStableFunc", "(sort.IntSlice).Sort", "(sort.StringSlice).Sort", "(sort.Float64Slice).Sort":
		emit(Sort, args[0])
	case "slices.Insert":
		if len(results) > 0 && len(args) > 2 {
			results[0] = in.extend(step.Node.(*ast.CallExpr), args[0], args[2:])
		}
	case "sort.Reverse", "slices.Clip":
		copy(results, args[:1])
	case "slices.Clone", "bytes.Clone", "strings.Clone":
		sized(args[0].Num)
	case "strings.Repeat", "bytes.Repeat", "slices.Repeat":
		sized(args[0].Num.Times(last.Num))
		step.Steps[len(step.Steps)-1].Args = args
	case "math/rand.Perm", "(*math/rand.Rand).Perm":
		sized(last.Num)
	case "math/rand.Read", "(*math/rand.Rand).Read", "crypto/rand.Read":
		in.touch(step.Node, reach(last))
		sized(last.Num)
	case "slices.Grow", "(*bytes.Buffer).Grow", "(*strings.Builder).Grow":
		copy(results, args[:1])
		if args[0].Object != nil {
			args[0].Object.Size = last.Num
		}
		in.emit(&Step{Kind: Bulk, Node: step.Node, Name: "make", Value: Value{Num: last.Num, Object: args[0].Object}})
	case "(*sync/atomic.Int32).Add", "(*sync/atomic.Int64).Add", "(*sync/atomic.Uint32).Add", "(*sync/atomic.Uint64).Add",
		"sync/atomic.AddInt32", "sync/atomic.AddInt64", "sync/atomic.AddUint32", "sync/atomic.AddUint64":
		// A counter that is older than a loop counts its turns.
		if loop := step.Under(Repeat); loop != nil && len(results) > 0 && args[0].Object != nil && args[0].Object.Born < loop.Order && last.Num.Is(1) {
			results[0].Num = apply(opSize).plus(1, loop.Loop.turn)
		}
		in.touch(step.Node, reach(args[0]))
	case "fmt.Sprintf", "fmt.Sprint", "strconv.Itoa":
		if s, ok := formatted(name, args); ok && len(results) > 0 {
			results[0] = text(s)
		} else if len(results) > 0 && name == "fmt.Sprintf" && args[0].text != nil && !strings.ContainsAny(*args[0].text, ".T") {
			for _, v := range args[1:] {
				if callee.IsBasic(v.Type, types.IsString) {
					results[0].Num = results[0].Num.plus(1, v.Num)
				}
			}
		}
	default:
		// By convention, AppendX(dst, ...) returns dst with more on its end.
		i := slices.IndexFunc(args, func(v Value) bool { return is[*types.Slice](v.Type) })
		if !step.Begins("Append") || i < 0 || i > 1 || len(results) == 0 ||
			results[0].Type == nil || !types.Identical(results[0].Type, args[i].Type) {
			return false
		}
		results[0].Num = args[i].Num.plus(1, apply(opSize))
		if args[i].Object != nil {
			results[0].Object = args[i].Object
		}
		in.touch(step.Node, reach(slices.Delete(slices.Clone(args), i, i+1)...))
	}
	return true
}

// formatted returns the string that a call makes of known strings and integers,
// which is how sub-benchmarks are named.
func formatted(function string, args []Value) (string, bool) {
	var operands []any
	for _, v := range args {
		n, isNumber := v.Num.Const()
		switch {
		case hasMethod(v.Type, "String", "Format", "Error"):
			return "", false
		case v.text != nil:
			operands = append(operands, *v.text)
		case isNumber && callee.IsBasic(v.Type, types.IsInteger):
			operands = append(operands, int(n))
		case isNumber && callee.IsBasic(v.Type, types.IsBoolean):
			operands = append(operands, n != 0)
		default:
			return "", false
		}
	}
	if n, ok := operands[0].(int); ok && function == "strconv.Itoa" {
		return strconv.Itoa(n), true
	}
	if format, ok := operands[0].(string); ok && function == "fmt.Sprintf" {
		// %T would name the type that stands in here.
		return fmt.Sprintf(format, operands[1:]...), !strings.Contains(format, "%T")
	}
	return fmt.Sprint(operands...), true
}
