package callee

import (
	"go/types"
	"slices"
	"strings"
)

// intrinsic knows the functions that the compiler turns into an instruction or
// two, whatever their source says.
func intrinsic(fn *types.Func) (Summary, bool) {
	name := fn.Name()
	switch fn.Pkg().Path() {
	case "math/bits":
		for _, prefix := range []string{"OnesCount", "Len", "LeadingZeros", "TrailingZeros", "RotateLeft", "ReverseBytes", "Add", "Sub", "Mul"} {
			if strings.HasPrefix(name, prefix) && !slices.Contains([]string{"Add32", "Sub32", "Mul32"}, name) {
				wrapper := map[string]int{"LeadingZeros": 6}[prefix] // round Len
				return Summary{Vanishes: true, Cost: wrapper, Folds: slices.Contains([]string{"Len", "LeadingZeros", "TrailingZeros", "RotateLeft"}, prefix)}, true
			}
		}
	case "math":
		if slices.Contains([]string{"Sqrt", "Floor", "Ceil", "Trunc"}, name) {
			return Summary{Vanishes: true, Folds: name == "Sqrt", Cost: map[string]int{"Sqrt": 4}[name]}, true
		}
		if slices.Contains([]string{"Float64bits", "Float64frombits", "Float32bits", "Float32frombits"}, name) {
			return Summary{Vanishes: true, Cost: 3}, true
		}
	case "encoding/binary":
		if strings.HasPrefix(name, "Uint") && fn.Signature().Recv() != nil && !types.IsInterface(fn.Signature().Recv().Type()) {
			return Summary{Vanishes: true, Cost: 1}, true
		}
	}
	return Summary{}, false
}

// isScalar reports whether values of type t are worked on in registers.
func isScalar(t types.Type) bool {
	if parameter, ok := types.Unalias(t).(*types.TypeParam); ok {
		// A constraint that admits a string might be met by one, but seldom is.
		return !parameter.Underlying().(*types.Interface).IsMethodSet() && parameter.Constraint().String() != "comparable"
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return u.Info()&(types.IsString|types.IsComplex) == 0
	case *types.Pointer:
		return true
	}
	return false
}

// IsBasic reports whether t, which may be nil, is a basic type of one of these kinds.
func IsBasic(t types.Type, kinds types.BasicInfo) bool {
	if t == nil {
		return false
	}
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&kinds != 0
}

// sameBits reports whether a conversion between integers changes no bit.
func sameBits(from, to types.Type) bool {
	a, aBasic := from.Underlying().(*types.Basic)
	b, bBasic := to.Underlying().(*types.Basic)
	sizes := types.SizesFor("gc", "amd64")
	return aBasic && bBasic && a.Info()&b.Info()&types.IsInteger != 0 && a.Info()&types.IsUntyped == 0 &&
		a.Info()&types.IsUnsigned == b.Info()&types.IsUnsigned && sizes.Sizeof(a) == sizes.Sizeof(b)
}
