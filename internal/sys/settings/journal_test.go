package settings

import (
	"os"
	"testing"

	"github.com/tare/tare/internal/sys/host/hosttest"
)

// An upgrade may come between a crash and its recovery. Release 406581e wrote this
// journal, for the same settings on the same fake machine.
func TestJournalOfVersion1(t *testing.T) {
	journal, err := os.ReadFile("testdata/journal-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	m, k, before := fake(t, hosttest.Laptop())
	tuning, misses := m.Apply(everything(), pid)
	if len(misses) > 0 {
		t.Fatal(misses)
	}
	if err := os.WriteFile(m.journalFile(), journal, 0o644); err != nil {
		t.Fatal(err)
	}
	if err := tuning.Restore(); err != nil {
		t.Fatal(err)
	}
	expectFiles(t, k, before)
}
