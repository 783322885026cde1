package secret

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
)

// Fields hides the secrets in every field of type string, []string or json.RawMessage that the pointer
// v leads to, so that a field added later is covered too. A list is replaced and not
// edited, since it may be shared with the settings that are still in use.
func (s *Set) Fields(v any) { s.walk("", reflect.ValueOf(v)) }

func (s *Set) walk(field string, v reflect.Value) {
	switch {
	case v.Type() == reflect.TypeFor[string]():
		v.SetString(s.field(field, "", v.String()))
	case v.Type() == reflect.TypeFor[[]string]():
		v.Set(reflect.ValueOf(s.Words(v.Interface().([]string))))
	case v.Type() == reflect.TypeFor[json.RawMessage]() && !v.IsNil():
		v.SetBytes(s.JSON(v.Bytes()))
	case v.Kind() == reflect.Pointer && !v.IsNil():
		s.walk(field, v.Elem())
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			s.walk(field, v.Index(i))
		}
	case v.Kind() == reflect.Struct:
		for f, value := range v.Fields() {
			if f.IsExported() {
				s.walk(f.Name, value)
			}
		}
	}
}

// field hides the secrets in the value of a field of a struct or of a JSON object.
func (s *Set) field(name, previous, text string) string {
	is := func(other string) bool { return strings.EqualFold(name, other) }
	if is("commit") { // though a variable such as CACHE_KEY may hold it
		return text
	}
	return s.hide(previous, text, is("output") || is("reason") || is("message"))
}

// JSON hides the secrets in the strings of a document that encoding/json wrote. Keys
// and numbers stay as they are.
func (s *Set) JSON(data []byte) []byte {
	hidden := make([]byte, 0, len(data))
	var key, previous string
	for {
		start := bytes.IndexByte(data, '"')
		if start < 0 {
			return append(hidden, data...)
		}
		end := endOfString(data, start)
		literal := data[start:end]
		text := unquote(literal)
		if bytes.HasPrefix(data[end:], []byte(":")) {
			key = text
		} else if safe := s.field(key, previous, text); safe != text {
			literal, _ = json.Marshal(safe) // a string cannot fail
		}
		hidden = append(append(hidden, data[:start]...), literal...)
		data, previous = data[end:], text
	}
}

// endOfString returns the index after the string that begins at start.
func endOfString(data []byte, start int) int {
	i := start + 1
	for data[i] != '"' {
		if data[i] == '\\' {
			i++
		}
		i++
	}
	return i + 1
}

func unquote(literal []byte) (text string) {
	if bytes.IndexByte(literal, '\\') < 0 {
		return string(literal[1 : len(literal)-1])
	}
	_ = json.Unmarshal(literal, &text) // encoding/json wrote it
	return text
}
