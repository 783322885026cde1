package reach

import (
	"fmt"
	"go/types"
	"strings"
)

// A call whose target the source does not name is matched to functions by a shape, which is the same
// for all that it could call. A method's is its name and its numbers of parameters and results. A
// function value's begins with anyFunc, and tells more of its type.
const (
	anyShape = "*"     // matches all
	anyFunc  = "func(" // matches all function values, and stands for a type that has parameters

	reflectedShape = "reflected" // is matched by anyShape alone
)

func shape(method string, params, results int) string {
	return fmt.Sprintf("%s/%d/%d", method, params, results)
}

func methodShape(method *types.Func) string {
	return shape(method.Name(), method.Signature().Params().Len(), method.Signature().Results().Len())
}

func funcShape(t types.Type) string {
	signature, ok := t.Underlying().(*types.Signature)
	if !ok {
		return anyFunc
	}
	var words []string
	for _, tuple := range []*types.Tuple{signature.Params(), signature.Results()} {
		for v := range tuple.Variables() {
			words = append(words, outline(v.Type()))
		}
		words = append(words, ")")
	}
	if text := strings.Join(words, " "); !strings.Contains(text, typeParameter) {
		return anyFunc + text
	}
	return anyFunc
}

const typeParameter = "?"

// outline returns a word that is the same for identical types.
func outline(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		return types.Typ[t.Kind()].Name() // byte is uint8
	case *types.Named:
		return t.Obj().Name()
	case *types.Pointer:
		return "*" + outline(t.Elem())
	case *types.Slice:
		return "[]" + outline(t.Elem())
	case *types.TypeParam:
		return typeParameter
	}
	return "_"
}
