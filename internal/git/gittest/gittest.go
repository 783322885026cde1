// Package gittest builds git repositories for tests.
package gittest

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Files maps slash-separated paths to contents.
type Files map[string]string

// A Folder is a folder in which a test writes files and runs git.
// Its methods end the test if they fail.
type Folder struct {
	Path string
	t    testing.TB
}

// New returns an empty temporary folder, and for the rest of the test cuts git
// off from the user's configuration and from every remote but a local one.
func New(t testing.TB) Folder {
	t.Helper()
	for _, variable := range os.Environ() {
		if key, _, _ := strings.Cut(variable, "="); strings.HasPrefix(key, "GIT_") && key != "GIT_EXEC_PATH" {
			t.Setenv(key, "") // to restore it afterwards
			os.Unsetenv(key)
		}
	}
	home := Folder{t.TempDir(), t}
	home.Write(Files{"config": `[user]
name = Test
email = test@example.com
[init]
defaultBranch = main
[core]
excludesFile =
attributesFile =
[maintenance]
auto = false
`})
	path, err := filepath.EvalSymlinks(t.TempDir())
	home.check(err)
	t.Setenv("GIT_CONFIG_GLOBAL", home.Join("config"))
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("GIT_ALLOW_PROTOCOL", "file")
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(path))
	return Folder{path, t}
}

// At returns the folder at path, which need not exist.
func At(t testing.TB, path string) Folder { return Folder{path, t} }

// Join returns the absolute path of name in f.
func (f Folder) Join(name string) string { return filepath.Join(f.Path, name) }

// Sub returns the folder called name in f, which need not exist.
func (f Folder) Sub(name string) Folder { return Folder{f.Join(name), f.t} }

// Init makes a repository with no commits in the folder called name.
func (f Folder) Init(name string) Folder {
	f.t.Helper()
	f.Git("init", "-q", "--template=", name)
	return f.Sub(name)
}

// Git runs git in f and returns its output, trimmed.
func (f Folder) Git(args ...string) string {
	f.t.Helper()
	var stderr strings.Builder
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Stderr = f.Path, &stderr
	out, err := cmd.Output()
	if err != nil {
		f.t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// Write writes files, making folders as needed.
func (f Folder) Write(files Files) {
	f.t.Helper()
	for name, text := range files {
		f.check(os.MkdirAll(filepath.Dir(f.Join(name)), 0o777))
		f.check(os.WriteFile(f.Join(name), []byte(text), 0o666))
	}
}

// Link makes name a symbolic link, or skips the test if that is not allowed.
func (f Folder) Link(name, target string) {
	f.t.Helper()
	if err := os.Symlink(target, f.Join(name)); err != nil {
		f.t.Skip(err)
	}
}

// Remove removes name and all that it holds.
func (f Folder) Remove(name string) {
	f.t.Helper()
	f.check(os.RemoveAll(f.Join(name)))
}

// Commit writes files, commits everything and returns the hash.
func (f Folder) Commit(subject string, files Files) string {
	f.t.Helper()
	f.Write(files)
	f.Git("add", "-A")
	f.Git("commit", "-q", "--allow-empty", "-m", subject)
	return f.Git("rev-parse", "HEAD")
}

// Read returns every file in f, git's own included. A symbolic link reads as
// "-> " and its target.
func (f Folder) Read() Files {
	f.t.Helper()
	files := Files{}
	f.check(fs.WalkDir(os.DirFS(f.Path), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		if target, err := os.Readlink(f.Join(name)); err == nil {
			files[name] = "-> " + target
			return nil
		}
		data, err := os.ReadFile(f.Join(name))
		files[name] = string(data)
		return err
	}))
	return files
}

// Freeze fails the test if, when it ends, any file in f has been added,
// changed or removed. For a repository that covers its index, stash, refs,
// objects and worktrees.
func (f Folder) Freeze() {
	f.t.Helper()
	before := f.Read()
	f.t.Cleanup(func() {
		for name, now := range f.Read() {
			if was, ok := before[name]; !ok || was != now {
				f.t.Errorf("%s was written", f.Join(name))
			}
			delete(before, name)
		}
		for name := range before {
			f.t.Errorf("%s was removed", f.Join(name))
		}
	})
}

func (f Folder) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}
