package benchmodel

import (
	"go/ast"
	"go/types"
	"slices"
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
	if decl := in.Decl(step.Func); decl != nil && in.inTest(decl) && !step.Recursive {
		in.touch(c.node, reach(Value{Object: in.tests})) // it was too long, or too deep, to read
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
	i -= len(step.Args) - len(c.args)
	if i < 0 || c.signature == nil || c.signature.Params().Len() == 0 {
		return nil
	}
	return c.signature.Params().At(min(i, c.signature.Params().Len()-1)).Type()
}

// constructs reports whether a call is likely just to wrap its arguments.
func constructs(step *Step) bool {
	return step.Func != nil && step.Func.Signature().Recv() == nil &&
		(step.Begins("New") || slices.Contains([]string{"io.LimitReader", "io.TeeReader", "io.MultiReader", "io.MultiWriter", "io.NopCloser"}, step.Name))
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
		switch {
		case step.Begins("ReadAt", "WriteAt"), slices.Contains([]string{"Len", "Cap", "Size", "String", "Bytes", "Text", "Err", "Flush", "More"}, step.Func.Name()):
			return Block
		case step.Begins("WriteTo"), step.Begins("Read", "Scan", "Decode", "Token") && !step.Begins("ReadFrom"):
			return Drain
		case step.Begins("Write", "ReadFrom", "Encode", "Print"):
			return Grow
		}
		return Touch
	}
	if step.Args[i].Sequence() && onlyReads(step) {
		return Block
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

// onlyReads reports whether a call is known to leave the slices that it is given alone.
func onlyReads(step *Step) bool {
	switch step.Package() {
	case "slices":
		return !step.Begins("Reverse", "Compact", "Delete", "Replace")
	case "bytes", "strings", "sort":
		return true
	}
	return false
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
