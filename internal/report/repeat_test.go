package report

import (
	"strings"
	"testing"

	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/secret"
)

func TestRepeat(t *testing.T) {
	a, b, c := result.Side{Commit: "aaaaaaaaaaaa0"}, result.Side{Commit: "bbbbbbbbbbbb0"}, result.Side{Commit: "cccccccccccc0"}
	edited, binary := result.Side{Commit: a.Commit, Dirty: true}, result.Side{Label: "x.test"}
	short := strings.NewReplacer("aaaaaaaaaaaa", "A", "bbbbbbbbbbbb", "B", "cccccccccccc", "C")
	for _, test := range []struct {
		typed, want string
		sides       []result.Side
	}{
		{"ab -format commit", "ab -base A -head B", []result.Side{a, b}},
		{"ab ./x --o=f -bench Y -note -head", "ab -base A ./x -bench Y", []result.Side{a, edited}},
		{"ab -head x --base=main -head=y -shard 1/2", "ab -base A -head B -head C", []result.Side{a, b, c}},
		{"ab -head-flags -o -args -o f -base x", "ab -head A -head-flags -o -args -o f -base x", []result.Side{a, a}},
		{"ab -bench X -vs Y", "ab -bench X -vs Y", []result.Side{edited, edited}},
		{"ab -base HEAD", "ab -base A -head A", []result.Side{a, a}},
		{"ab -base old.test -head new.test", "ab -base old.test -head new.test", []result.Side{binary, binary}},
		{"run -doc BENCHMARK.md o", "run -head A o", []result.Side{a}},
		{"run -exec ./ignored", "run -exec ./ignored", []result.Side{a}},
		{"why", "why -single -head A", []result.Side{a}},
		{"history run -reference v1", "history run -reference A -head B", []result.Side{a, b}},
		{"stat -html old new", "stat old new", nil},
	} {
		repeat := repeatOf(&result.Run{Command: strings.Fields(test.typed), Sides: test.sides})
		if got := short.Replace(strings.Join(repeat.Words, " ")); got != "tare "+test.want {
			t.Errorf("tare %s is repeated by %s, want tare %s", test.typed, got, test.want)
		}
	}
}

func TestCommitMessageOfWorkingTree(t *testing.T) {
	run := &result.Run{
		Command: []string{"ab", "-head-env", "API_TOKEN=hunter2hunter2"}, Folder: "codec", Settings: []string{"GOGC=400", "-benchtime=1x"},
		Title: "the working tree against HEAD (0123456)",
		Sides: []result.Side{{Label: "HEAD", Commit: "0123456789abcdef"}, {Commit: "0123456789abcdef", Dirty: true}},
	}
	secrets := new(secret.Set)
	secrets.AddCommand(run.Command)
	got, err := Rendering{Document: func() *document.Document { return Begin(run) }, Run: run}.Render("commit", secrets, true)
	const want = `this change against 0123456

To repeat, in the folder codec, with this change checked out and
GOGC=400:
    tare ab -base 0123456789ab -head-env API_TOKEN=REDACTED
`
	if err != nil || string(got) != want {
		t.Errorf("%v: got\n%s", err, got)
	}
}
