package remedy

import (
	"strings"
	"testing"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/gosource"
)

func TestPatterns(t *testing.T) {
	stacks := func(functions string) []profdiff.Stack {
		s := profdiff.Stack{Value: 1}
		for name := range strings.FieldsSeq(functions) {
			s.Frames = append(s.Frames, profdiff.Frame{Function: name})
		}
		return []profdiff.Stack{s}
	}
	for _, c := range []struct{ line, cpu, time, memory string }{
		{"f.Read(b)", "syscall.read os.(*File).Read", "unbuffered-read", ""},
		{"r.Read(b)", "syscall.read os.(*File).Read bufio.(*Reader).Read", "", ""},
		{"os.ReadFile(p)", "syscall.read os.(*File).Read os.ReadFile", "whole-file", ""},
		{"fmt.Fprintln(f)", "syscall.write os.(*File).Write fmt.Fprintln", "unbuffered-write", ""},
		{"C.abs(n)", "runtime.cgocall p._Cfunc_abs", "cgo", ""},
		{"syscall.Read(h, b)", "runtime.cgocall syscall.SyscallN", "", ""},
		{"runtime.SetFinalizer(p, f)", "runtime.addspecial runtime.SetFinalizer", "finalizer", ""},
		{"defer f()", "runtime.deferproc", "defer", "defer"},
		{"s += w", "runtime.concatstrings", "concatenation", "concatenation"},
		{"m[string(b)]++", "runtime.slicebytetostring", "map-key", "map-key"},
		{"f(string(b))", "runtime.slicebytetostring", "conversion", "conversion"},
		{"m[k] = v", "internal/runtime/maps.(*table).rehash runtime.mapassign", "map-growth", "map-growth"},
		{"m[k] = append(m[k], v)", "runtime.growslice", "slice-growth", "slice-growth"},
		{"b := make([]byte, n)", "runtime.makeslice", "buffer", "buffer"},
		{"z.Mul(x, y)", "runtime.makeslice math/big.nat.make math/big.(*Int).Mul", "", ""},
		{"strings.Split(s, sep)", "runtime.makeslice strings.genSplit strings.Split", "split", "split"},
		{"mu.Lock()", "sync.(*Mutex).Lock", "", ""},
		{"mu.Lock()", "internal/sync.(*Mutex).lockSlow sync.(*Mutex).Lock", "lock", ""},
		{"p := &T{}", "runtime.newobject", "", ""},
	} {
		source := gosource.Parse("p.go", []byte("package p\nfunc _() {\nfor {\n"+c.line+"\n}\n}\n"))
		site := Site{Statement: source.Statement(4), Time: stacks(c.cpu), Memory: stacks("")}
		time, _ := site.ForTime()
		memory, _ := site.ForMemory()
		if time.Code != c.time || memory.Code != c.memory {
			t.Errorf("%s in %s is %q for time and %q for memory", c.line, c.cpu, time.Code, memory.Code)
		}
	}
}
