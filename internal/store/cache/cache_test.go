package cache

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func open(t *testing.T) (*Cache, *Scratch) {
	t.Setenv("TARE_CACHE", t.TempDir())
	c, err := Open()
	if err != nil {
		t.Fatal(err)
	}
	s, err := c.Scratch()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Remove() })
	return c, s
}

func TestTrimEvictsTheLeastRecentlyUsed(t *testing.T) {
	c, s := open(t)
	for i, key := range []string{"a", "b", "c"} {
		path, made := filepath.Join(s.Dir, key), time.Now().Add(time.Duration(i-10)*time.Hour)
		os.WriteFile(path, make([]byte, 100), 0o644)
		os.Chtimes(path, made, made)
		c.Put(key, path)
	}
	c.Get("a", filepath.Join(s.Dir, "used"))
	if err := c.Trim(250); err != nil {
		t.Fatal(err)
	}
	for key, want := range map[string]bool{"a": true, "b": false, "c": true} {
		if got := c.Get(key, filepath.Join(s.Dir, key+"2")); got != want {
			t.Errorf("entry %s is present: %t", key, got)
		}
	}
}

func TestCleanSparesWhatIsNotItsOwn(t *testing.T) {
	c, s := open(t)
	inUse, foreign := filepath.Join(s.Dir, "binary"), filepath.Join(c.Dir, "notes.txt")
	os.WriteFile(inUse, nil, 0o644)
	os.WriteFile(foreign, nil, 0o644)
	c.Put("key", inUse)
	if err := c.Clean(); err != nil {
		t.Fatal(err)
	}
	if entries, _, _ := c.Size(); entries != 0 {
		t.Errorf("%d entries remain", entries)
	}
	for _, path := range []string{inUse, foreign} {
		if _, err := os.Stat(path); err != nil {
			t.Error(err)
		}
	}
}

func TestScratchFolders(t *testing.T) {
	c, first := open(t)
	second, err := c.Scratch()
	if err != nil || second.Dir == first.Dir {
		t.Fatalf("a second run got %v, %v", second, err)
	}
	locked := filepath.Join(second.Dir, "read-only")
	os.MkdirAll(filepath.Join(locked, "inner"), 0o755)
	os.Chmod(locked, 0o500)
	second.lock.Close() // as if it had been killed

	third, err := c.Scratch()
	if err != nil {
		t.Fatal(err)
	}
	defer third.Remove()
	if left, _ := os.ReadDir(third.Dir); third.Dir != second.Dir || len(left) > 0 {
		t.Errorf("after %s died, the next run got %s holding %v", second.Dir, third.Dir, left)
	}
}

func TestDamagedEntryIsBuiltAgain(t *testing.T) {
	const content = "a linked binary"
	damages := map[string]func(entry string) error{
		"truncated": func(entry string) error { return os.Truncate(entry, 5) },
		"emptied":   func(entry string) error { return os.Truncate(entry, 0) },
		"flipped":   func(entry string) error { return os.WriteFile(entry, []byte("a linked binarx"), 0) },
		"its mode":  func(entry string) error { return os.Chmod(entry, 0o444) },
		"a folder": func(entry string) error {
			os.Remove(entry)
			return os.MkdirAll(filepath.Join(entry, "inner"), 0o777)
		},
	}
	for name, damage := range damages {
		t.Run(name, func(t *testing.T) {
			c, s := open(t)
			first, second, third := filepath.Join(s.Dir, "1"), filepath.Join(s.Dir, "2"), filepath.Join(s.Dir, "3")
			os.WriteFile(first, []byte(content), 0o755)
			c.Put("key", first)
			if err := damage(filepath.Join(c.entries(), "key")); err != nil {
				t.Fatal(err)
			}
			if c.Get("key", second) {
				t.Fatal("the damaged entry was handed out")
			}
			if _, err := os.Lstat(second); err == nil {
				t.Fatal("a link to the damaged entry was left")
			}
			os.WriteFile(second, []byte(content), 0o755)
			c.Put("key", second)
			c.Get("key", third)
			if got, err := os.ReadFile(third); string(got) != content {
				t.Errorf("the new entry holds %q, %v", got, err)
			}
		})
	}
}
