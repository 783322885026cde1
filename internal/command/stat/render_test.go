package stat

import (
	"encoding/json"
	"testing"
	"unicode/utf8"
)

func TestInert(t *testing.T) {
	for text, want := range map[string]string{
		"=1+2": "'=1+2", "@SUM(A1)": "'@SUM(A1)", "+a": "'+a", "-2+3": "'-2+3", "\t=1": "'    =1", "a\x1b[0m": `a\x1b[0m`,
		"-": "-", "-1": "-1", "Encode/n=1-8": "Encode/n=1-8",
	} {
		if got := inert(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestASCIIJSON(t *testing.T) {
	const want = "µ 名 😀"
	var got string
	data := ASCIIJSON([]byte(`"` + want + `"`))
	if err := json.Unmarshal(data, &got); err != nil || got != want || len(data) != utf8.RuneCount(data) {
		t.Errorf("%s gives %q, %v", data, got, err)
	}
}
