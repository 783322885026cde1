package perflock

import (
	"bytes"
	"encoding/gob"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tare/tare/internal/sys/settings"
)

func TestLine(t *testing.T) {
	e := Entry{"ann", time.Date(2026, 1, 2, 15, 4, 5, 0, time.Local), Quote([]string{"go", "-bench=.", "", "it's", "a/b_c-1%", "a b"}), true}
	const want = "ann\tJan  2 15:04:05\t" + `go '-bench=.' '' 'it'"'"'s' a/b_c-1% 'a b' [shared]`
	if got := e.Line(); got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestLineSurvivesParsing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e := Entry{
			User:    rapid.StringMatching(`[^\t]*`).Draw(t, "user"),
			Since:   time.Date(2028, 1, rapid.IntRange(1, 366).Draw(t, "day"), 12, 4, 5, 0, time.Local),
			Command: Quote(rapid.SliceOf(rapid.String()).Draw(t, "words")),
			Shared:  rapid.Bool().Draw(t, "shared"),
		}
		if got := parseEntry(e.Line()); got.Line() != e.Line() || got.Shared != e.Shared || got.User != e.User {
			t.Fatalf("%q became %+v", e.Line(), got)
		}
	})
}

func encode(actions ...any) *bytes.Buffer {
	var wire bytes.Buffer
	out := gob.NewEncoder(&wire)
	for _, action := range actions {
		out.Encode(envelope{Action: action})
	}
	return &wire
}

func TestSessionRefuses(t *testing.T) {
	for name, action := range map[string]any{"too long": Acquire{Msg: strings.Repeat("x", mostBytes)}, "no request": "text", "nothing": nil} {
		if request, err := NewSession(encode(action)).Next(); err == nil {
			t.Errorf("%s: got a %T", name, request)
		}
	}
}

func FuzzSession(f *testing.F) {
	f.Add(encode(Acquire{Msg: "go test"}, List{}, SetGovernor{90}, Tune{settings.Request{Cores: "1-2"}}).Bytes())
	f.Fuzz(func(t *testing.T, wire []byte) {
		for s := NewSession(bytes.NewBuffer(wire)); ; {
			request, err := s.Next()
			if err != nil {
				return
			}
			if request == nil {
				t.Fatal("neither a request nor an error")
			}
		}
	})
}
