package decode

import (
	"strings"
	"testing"
)

func TestBytes(t *testing.T) {
	for _, test := range []struct{ name, data, text, fault string }{
		{"empty", "", "", ""},
		{"UTF-8", "µs", "µs", ""},
		{"UTF-8 with a mark", "\ufeffµs", "µs", ""},
		{"UTF-16LE", "\xff\xfe\xb5\x00s\x00", "µs", ""},
		{"UTF-16BE", "\xfe\xff\x00\xb5\x00s", "µs", ""},
		{"UTF-16 with no mark", "n\x00s\x00", "n\x00s\x00", "UTF-16"},
		{"Latin-1", "\xb5s", "\xb5s", "Latin-1"},
	} {
		text := string(Bytes([]byte(test.data)))
		fault := Fault(text)
		if text != test.text || !strings.Contains(fault, test.fault) || (fault == "") != (test.fault == "") {
			t.Errorf("%s: got %q with the fault %q; want %q and %q", test.name, text, fault, test.text, test.fault)
		}
	}
}
