package history

import "testing"

// The digests are those that release 406581e gave. Histories store them, so a different
// one would show as an edit to a benchmark that nobody touched.
func TestDigestsAreThoseThatHistoriesHold(t *testing.T) {
	tests := testsOf(map[string]string{
		"a_test.go": `package m

import "testing"

const (
	small = iota + 0X1F
	large
)

var text, _, ratio = "a;b", 'c', 1E3

// A table has methods in two files.
type table[K comparable] map[K]int

//line elsewhere.y:100
func (t *table[K]) fill(keys ...K) {
	for _, k := range keys { (*t)[k] += large; /* remark */ }
}

func init() { _ = ratio }

func BenchmarkEmpty(b *testing.B) {}

func BenchmarkTable(b *testing.B) {
	for b.Loop() {
		new(table[string]).fill(
			text,
			helper(),
		)
	}
}
`,
		"b_test.go": "package m_test\r\n\r\nfunc (table[K]) size() int { return small }\r\n" +
			"func helper() string { return `x\r\ny` }\r\n",
		"broken_test.go": "package m\nfunc helper() {}\nfunc BenchmarkBroken(b *testing.B) {}\nfunc (",
		"sub/a_test.go":  "package sub\nfunc BenchmarkTable(b *testing.B) { _ = BenchmarkTable }\n",
	})
	for _, c := range []struct {
		importPath, function string
		want                 uint32
	}{
		{"example.com/m", "BenchmarkEmpty", 0x38628395},
		{"example.com/m", "BenchmarkTable", 0x22bf1922},
		{"example.com/m/sub", "BenchmarkTable", 0x030c6d4f},
		{"example.com/m", "BenchmarkBroken", 0},
	} {
		if got := tests.digest(c.importPath, c.function); got != c.want {
			t.Errorf("%s of %s has the digest %#08x, want %#08x", c.function, c.importPath, got, c.want)
		}
	}
}
