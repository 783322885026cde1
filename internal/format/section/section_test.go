package section

import (
	"strings"
	"testing"
)

func TestReplace(t *testing.T) {
	marks := strings.NewReplacer("[", Begin, "]", End)
	for before, want := range map[string]string{
		"":                          "[\nnew\n]\n",
		"# Notes":                   "# Notes\n\n[\nnew\n]\n",
		"# Notes\r\n":               "# Notes\r\n\r\n[\r\nnew\r\n]\r\n",
		"a\n[\nold\n] \nb":          "a\n[\nnew\n] \nb",
		"\ufeff[\r\nold\r\n]":       "\ufeff[\r\nnew\r\n]",
		"we write `[`\n    [\n":     "we write `[`\n    [\n\n[\nnew\n]\n",
		"a\n[\nall of my notes\n":   "must have one line",
		"]\nmine\n[\n":              "must have one line",
		"[\n]\nmine\n[\n]\n":        "must have one line",
		"\xff\xfe":                  "is not UTF-8",
		"\xff\xfe\x0d\x54":          "is not UTF-8",
		"a\x00\n\x00":               "is not UTF-8",
		"caf\xe9\n[\nold\n]\n\xb5":  "caf\xe9\n[\nnew\n]\n\xb5",
		"\ufeffcaf\xe9\n":           "\ufeffcaf\xe9\n\n[\nnew\n]\n",
		"\xff\xfea\x00\r\x00\n\x00": "is not UTF-8",
	} {
		got, err := replace([]byte(marks.Replace(before)), []byte("new\n"))
		if err != nil && !strings.HasPrefix(err.Error(), want) || err == nil && string(got) != marks.Replace(want) {
			t.Errorf("%q became %q, %v; want %q", before, got, err, want)
		}
	}
}
