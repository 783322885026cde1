package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// A store of objects is copied within these limits, which keep that quick. A larger
// one is read in place, through git's alternates, which never writes to it.
const (
	smallStoreBytes = 32 << 20
	smallStoreFiles = 1000
)

// Mirror makes dst, which holds the files of c or else of the working tree, a
// repository of its own. Programs there find their top folder, their commit, their
// files, and r's history and tags. Whatever they change stays in dst: it has
// neither r's settings nor its remotes.
func (r *Repo) Mirror(ctx context.Context, c *Commit, dst string) error {
	var commit string
	if c != nil {
		commit = c.Hash
	}
	return copyError("the repository", dst, r.mirror(ctx, commit, dst))
}

func (r *Repo) mirror(ctx context.Context, commit, dst string) error {
	head := commit
	if commit == "" {
		var err error
		if head, err = r.find(ctx, "HEAD"); err != nil {
			return err
		}
	}
	own := &Repo{Root: dst, gitDir: filepath.Join(dst, ".git")}
	if err := r.mirrorRefs(ctx, head, own); err != nil {
		return err
	}
	if err := r.mirrorObjects(ctx, head, own); err != nil {
		return err
	}
	entries, err := r.listFiles(ctx, commit, own.gitDir)
	if err != nil {
		return err
	}
	if err := own.git().addToIndex(ctx, entries); err != nil {
		return err
	}
	subs, err := r.checkedOut(ctx, entries)
	if err != nil {
		return err
	}
	for _, sub := range subs {
		if !own.isFolder(filepath.Clean(sub.path), map[string]bool{".": true}) {
			continue
		}
		recorded := sub.hash
		if commit == "" {
			recorded = ""
		}
		if err := sub.mirror(ctx, recorded, filepath.Join(dst, sub.path)); err != nil {
			return err
		}
	}
	return nil
}

// mirrorRefs writes own's settings and refs. Its HEAD is on the user's branch, moved
// to head, so that a question about the branch has an answer on every side.
func (r *Repo) mirrorRefs(ctx context.Context, head string, own *Repo) error {
	refs, err := r.git().output(ctx, "for-each-ref", "--format=%(objectname) %(refname)",
		"refs/heads", "refs/remotes", "refs/tags")
	if err != nil {
		return err
	}
	branch, err := r.git().lineIfAny(ctx, "symbolic-ref", "--quiet", "HEAD")
	if err != nil {
		return err
	}
	config := fmt.Sprintf("[core]\n\tbare = false\n\tfsmonitor = false\n\tlongpaths = true\n\tfilemode = %t\n",
		runtime.GOOS != "windows")
	const sha256Digits = 64
	if len(head) == sha256Digits {
		config += "\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = sha256\n"
	}
	config += "[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n"

	files := map[string]string{"config": config, "packed-refs": refs, "HEAD": head + "\n"}
	if branch != "" {
		files["HEAD"] = "ref: " + branch + "\n"
	}
	if branch != "" && head != "" {
		files[branch] = head + "\n"
	}
	for _, name := range []string{"shallow", "info/exclude"} {
		path, err := r.gitPath(ctx, name)
		if err != nil {
			return err
		}
		if data, err := os.ReadFile(path); err == nil {
			files[name] = string(data)
		}
	}
	for name, text := range files {
		if err := writeText(filepath.Join(own.gitDir, name), text); err != nil {
			return err
		}
	}
	return os.MkdirAll(filepath.Join(own.gitDir, "refs", "tags"), 0o777)
}

// writeText writes a file, and makes its folder if need be.
func writeText(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o666)
}

// mirrorObjects lets own read r's objects. Libraries such as go-git do not follow
// alternates, so a small store is copied too, and of a large one the commit head.
func (r *Repo) mirrorObjects(ctx context.Context, head string, own *Repo) error {
	store, err := r.gitPath(ctx, "objects")
	if err != nil {
		return err
	}
	packs := filepath.Join(own.gitDir, "objects", "pack")
	if err := os.MkdirAll(packs, 0o777); err != nil {
		return err
	}
	if err := borrowObjects(own.gitDir, store); err != nil {
		return err
	}
	files, small := listStore(store)
	if !small && head != "" {
		_, err := own.git().reading(head+"\n").output(ctx, "pack-objects", "--quiet", filepath.Join(packs, "pack"))
		return err
	}
	for name, info := range files {
		err := copyFile(filepath.Join(store, name), filepath.Join(own.gitDir, "objects", name), info)
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // the user's git may be packing it
			return err
		}
	}
	return nil
}

// listStore returns the loose objects and the packs of a store, if it is small.
func listStore(store string) (files map[string]fs.FileInfo, small bool) {
	files = make(map[string]fs.FileInfo)
	var size int64
	err := fs.WalkDir(os.DirFS(store), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() || strings.HasPrefix(name, "info/") {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		files[name] = info
		size += info.Size()
		if size > smallStoreBytes || len(files) > smallStoreFiles {
			return errors.ErrUnsupported
		}
		return nil
	})
	if err != nil {
		return nil, false
	}
	return files, true
}

// listFiles lists the files of a commit, or of r's index if commit is "". What a partial
// clone fetches for that goes to a temporary folder in parent.
func (r *Repo) listFiles(ctx context.Context, commit, parent string) ([]entry, error) {
	if commit == "" {
		return listIndex(ctx, r.readIndex)
	}
	git, dir, err := r.scratch(ctx, parent)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	return git.listTree(ctx, commit)
}

// Redirections returns settings for the environment that aim at the mirror in dst
// those of git's variables that are set, as they are in a hook. Left alone, they
// would lead a program in the mirror to the user's repository.
func Redirections(dst string) []string {
	gitDir := filepath.Join(dst, ".git")
	var env []string
	for _, v := range [][2]string{
		{"GIT_DIR", gitDir},
		{"GIT_COMMON_DIR", gitDir},
		{"GIT_CONFIG", filepath.Join(gitDir, "config")},
		{"GIT_INDEX_FILE", filepath.Join(gitDir, "index")},
		{"GIT_OBJECT_DIRECTORY", filepath.Join(gitDir, "objects")},
		{"GIT_SHALLOW_FILE", filepath.Join(gitDir, "shallow")},
	} {
		if os.Getenv(v[0]) != "" {
			env = append(env, v[0]+"="+v[1])
		}
	}
	if os.Getenv("GIT_DIR") != "" || os.Getenv("GIT_WORK_TREE") != "" {
		env = append(env, "GIT_WORK_TREE="+dst)
	}
	return env
}
