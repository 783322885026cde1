package history

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tare/tare/internal/experiment"
	"github.com/tare/tare/internal/git"
	"github.com/tare/tare/internal/git/gittest"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/store/history"
	"github.com/tare/tare/internal/text/secret"
)

// newJob returns a job in a repository of five commits, and their hashes, oldest first.
func newJob(t *testing.T) (*backfill, []string) {
	folder := gittest.New(t).Init("repo")
	for i := range 5 {
		folder.Commit(fmt.Sprint("commit ", i), gittest.Files{"file": fmt.Sprint(i)})
	}
	repo, err := git.Open(t.Context(), folder.Path)
	if err != nil {
		t.Fatal(err)
	}
	return &backfill{options: &options{repo: repo}, store: new(history.History), key: "key"}, strings.Fields(folder.Git("rev-list", "--reverse", "HEAD"))
}

func TestCommits(t *testing.T) {
	j, all := newJob(t)
	for _, test := range []struct {
		commits string
		every   int
		want    []string
		fault   string
	}{
		{"HEAD~2", 0, all[2:], ""},
		{"HEAD~4..HEAD~2", 1, all[:3], ""},
		{"HEAD~4", 3, []string{all[0], all[3], all[4]}, ""},
		{"HEAD..HEAD~2", 0, nil, "put the older revision first"},
		{"HEAD~2...HEAD", 0, nil, "is not a range"},
	} {
		j.span, j.every = test.commits, test.every
		got, err := j.commits(t.Context())
		if !slices.Equal(got, test.want) || (err != nil) != (test.fault != "") || !strings.Contains(fmt.Sprint(err), test.fault) {
			t.Errorf("%s, every %d: %q, %v", test.commits, test.every, got, err)
		}
	}
}

func TestBackfillCarriesOnWithItsReference(t *testing.T) {
	j, all := newJob(t)
	for key, want := range map[string]string{"key": all[3], "another": all[4]} {
		j.store.Entries = []*history.Entry{{Backfill: key, Commit: history.Commit{Hash: all[1]}, Reference: &history.Commit{Hash: all[3]}}}
		if err := j.chooseReference(t.Context(), all); err != nil || j.reference.Hash != want {
			t.Errorf("after a backfill with %s, the reference is %s, %v", key, j.reference.Hash, err)
		}
		if j.hasResults(all[1], nil) != (key == j.key) || j.hasResults(all[1], []result.Extra{{Version: "1"}}) || j.hasResults(all[2], nil) {
			t.Errorf("after a backfill with %s, the wrong commits count as done", key)
		}
	}
}

func TestKeyLeavesOutSecretsAndTime(t *testing.T) {
	key := func(token string, budget time.Duration, tags string) string {
		plan, secrets := experiment.Plan{MaxTime: budget}, new(secret.Set)
		plan.Sides.Tags, plan.Sides.HeadEnv = tags, []string{"API_TOKEN=" + token}
		secrets.AddEnv(plan.Sides.HeadEnv)
		return keyOf(new(git.Repo), plan, secrets)
	}
	first := key("f1rst-t0ken-value", time.Minute, "")
	if first != key("sec0nd-t0ken-value", time.Hour, "") {
		t.Error("a new token, or more time, would start the backfill afresh")
	}
	if first == key("f1rst-t0ken-value", time.Minute, "fast") {
		t.Error("another build has the same key")
	}
}
