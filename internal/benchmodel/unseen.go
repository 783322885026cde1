package benchmodel

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strconv"
	"strings"
)

// unseen makes a call whose body cannot be read: it goes by what is known of the
// standard library, and otherwise takes it that all that is handed over changes.
func (in *interpreter) unseen(c *call, step *Step) []Value {
	results := in.unknownResults(c, step.Name)
	if step.Name == "runtime.KeepAlive" {
		return results
	}
	for i, v := range step.Args {
		in.examine(v)
		in.hand(c.node, v, parameter(c, step, i))
	}
	if in.library(step, results) {
		return results
	}
	if len(results) > 0 && results[0].Object != nil && constructs(step) {
		results[0].Object.Wraps = step.Args
		if i := slices.IndexFunc(step.Args, Value.Sequence); i >= 0 {
			results[0].Object.Size = step.Args[i].Num
			if room := step.Args[i].Object; room != nil && room.Size.DependsOnN() {
				results[0].Object.Size = room.Size
			}
		}
	} else {
		for i, v := range step.Args {
			in.affect(step, v, streamUse(step, i, parameter(c, step, i)))
		}
	}
	in.callBack(step)
	if i := slices.IndexFunc(step.Args, func(v Value) bool { return v.Num.DependsOnN() }); i >= 0 && len(results) > 0 {
		results[0].Num = apply(opDerived, step.Args[i].Num)
	}
	return results
}

func (in *interpreter) unknownResults(c *call, origin string) []Value {
	var results []Value
	if c.signature != nil {
		for result := range c.signature.Results().Variables() {
			v := unknown(result.Type(), in.clock)
			if v.Object != nil {
				v.Object.Origin = origin
			}
			results = append(results, v)
		}
	}
	return results
}

// parameter returns the type as which a call takes step.Args[i]. It is nil for
// the receiver, and if unknown.
func parameter(c *call, step *Step, i int) types.Type {
	if i -= len(step.Args) - len(c.args); i < 0 || c.signature == nil || c.signature.Params().Len() == 0 {
		return nil
	}
	return c.signature.Params().At(min(i, c.signature.Params().Len()-1)).Type()
}

// constructs reports whether a call is likely just to wrap its arguments.
func constructs(step *Step) bool {
	return step.Func != nil && step.Func.Signature().Recv() == nil &&
		(strings.HasPrefix(step.Func.Name(), "New") || slices.Contains([]string{"io.LimitReader", "io.TeeReader", "io.MultiReader", "io.MultiWriter", "io.NopCloser"}, step.Name))
}

// callBack reads the functions of the benchmark that are handed to unseen code.
func (in *interpreter) callBack(step *Step) {
	for _, v := range step.Args {
		if v.Object == nil || v.Object.function == nil || !in.frame.own {
			continue
		}
		kind := Callback
		if step.Func != nil && step.Func.Name() == "Go" && step.Func.Signature().Recv() != nil {
			kind = Go // sync.WaitGroup, errgroup and their like
		}
		if f := v.Object.function; f.literal != nil || f.yield != nil || kind == Go || f.receiver != nil && f.receiver.bench() != nil {
			in.later(&Step{Kind: kind, Node: step.Node}, v)
		}
	}
}

// streamUse says whether a call writes to its ith argument, reads from it, or may
// do anything. It returns Block for a call that only looks.
func streamUse(step *Step, i int, t types.Type) Kind {
	if i == 0 && step.Func != nil && step.Func.Signature().Recv() != nil {
		begins := func(prefixes ...string) bool {
			return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(step.Func.Name(), p) })
		}
		switch {
		case begins("ReadAt", "WriteAt"), slices.Contains([]string{"Len", "Cap", "Size", "String", "Bytes", "Text", "Err", "Flush", "More"}, step.Func.Name()):
			return Block
		case begins("WriteTo"), begins("Read", "Scan", "Decode", "Token") && !begins("ReadFrom"):
			return Drain
		case begins("Write", "ReadFrom", "Encode", "Print"):
			return Grow
		}
		return Touch
	}
	reads, writes := hasMethod(t, "Read", "ReadByte", "ReadRune"), hasMethod(t, "Write")
	switch {
	case TypeName(t) == "bufio.Reader" || TypeName(t) == "bufio.Scanner":
		return Drain
	case t == nil || !types.IsInterface(t) || reads == writes || hasMethod(t, "Seek", "ReadAt", "Reset"):
		return Touch
	case reads:
		return Drain
	}
	return Grow
}

// affect notes what a call does to v, and to all that v leads to.
func (in *interpreter) affect(step *Step, v Value, how Kind) {
	if how == Block {
		return
	}
	objects := reach(v)
	if how != Touch {
		var through func(v Value)
		through = func(v Value) {
			if i := slices.Index(objects, v.Object); i >= 0 {
				objects = slices.Delete(objects, i, i+1)
				in.emit(&Step{Kind: how, Node: step.Node, Value: v})
				for _, inner := range v.Object.Wraps {
					through(inner)
				}
			}
		}
		through(v)
	}
	in.touch(step.Node, objects)
}

// touch notes that objects may have changed in any way.
func (in *interpreter) touch(node ast.Node, objects []*Object) {
	for _, o := range objects {
		if o.bench != nil || o.function != nil {
			continue
		}
		in.emit(&Step{Kind: Touch, Node: node, Value: Value{Object: o}})
		o.zeroed = false
		for _, c := range o.variables() {
			if v := c.value; c.countOf == nil && c.Name != "[]" {
				v.Num, v.text, v.isNil = unknown(v.Type, 0).Num, nil, false
				if c.value.Num.DependsOnN() {
					v.Num = apply(opDerived, c.value.Num)
				}
				in.set(c, v)
			}
		}
	}
}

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
	case "sort.IntsAreSorted", "sort.StringsAreSorted", "sort.Float64sAreSorted", "sort.IsSorted", "sort.SliceIsSorted", "slices.IsSorted",
		"slices.IsSortedFunc", "slices.BinarySearch", "sort.SearchInts", "sort.SearchStrings", "slices.Equal", "bytes.Equal":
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
		}
	default:
		// By convention, AppendX(dst, ...) returns dst with more on its end.
		i := slices.IndexFunc(args, func(v Value) bool { return is[*types.Slice](v.Type) })
		if step.Func == nil || !strings.HasPrefix(step.Func.Name(), "Append") || i < 0 || i > 1 || len(results) == 0 ||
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
		case isNumber && isBasic(v.Type, types.IsInteger):
			operands = append(operands, int(n))
		case isNumber && isBasic(v.Type, types.IsBoolean):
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
