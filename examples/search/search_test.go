package search

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestAllAnswerAlike(t *testing.T) {
	c := Catalogue{{1, "neap tide", "A"}, {2, "harbour", "B"}}
	for i, handler := range []http.HandlerFunc{c.Append, c.Prealloc, c.Encoder} {
		w := httptest.NewRecorder()
		handler(w, httptest.NewRequest("GET", "/?q=tide", nil))
		if got := strings.TrimSpace(w.Body.String()); got != `[{"id":1,"title":"neap tide","shelf":"A"}]` {
			t.Errorf("handler %d answers %s", i, got)
		}
	}
}

func BenchmarkAppend(b *testing.B)   { benchmark(b, Catalogue.Append) }
func BenchmarkPrealloc(b *testing.B) { benchmark(b, Catalogue.Prealloc) }
func BenchmarkEncoder(b *testing.B)  { benchmark(b, Catalogue.Encoder) }

func benchmark(b *testing.B, handler func(Catalogue, http.ResponseWriter, *http.Request)) {
	var c Catalogue
	for id := range 1000 {
		c = append(c, Item{id, fmt.Sprintf("tide table %d", id), "maps"})
	}
	// With no body, the recorder keeps nothing of what it is sent.
	w, r := &httptest.ResponseRecorder{}, httptest.NewRequest("GET", "/?q=tide", nil)
	for b.Loop() {
		handler(c, w, r)
	}
}
