package checkout

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/tare/tare/internal/sys/fspath"
)

// adoptModules makes the modules in dirs, and the folders that their replace
// directives name, work in the copy.
func (b *builder) adoptModules(dirs []string) error {
	slices.Sort(dirs)
	for _, dir := range slices.Compact(dirs) {
		b.reach(dir)
		path := filepath.Join(dir, "go.mod")
		f := parseDirectives(b.source(path))
		if f == nil || b.behindLink(path) {
			continue
		}
		if b.redirect(f, "replace", dir) {
			if err := b.write(path, modfile.Format(f)); err != nil {
				return err
			}
			if err := b.redirectVendor(dir); err != nil {
				return err
			}
		}
	}
	return nil
}

// parseDirectives returns the syntax of a go.mod or go.work file, which may
// hold directives that are newer than this program. It returns nil if the file
// is missing or malformed, leaving the go command to say so.
func parseDirectives(path string) *modfile.FileSyntax {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	f, err := modfile.ParseLax(path, data, nil)
	if err != nil {
		return nil
	}
	return f.Syntax
}

// directives returns the lines of f that belong to verb, in a block or not.
func directives(f *modfile.FileSyntax, verb string) []*modfile.Line {
	var lines []*modfile.Line
	for _, stmt := range f.Stmt {
		switch stmt := stmt.(type) {
		case *modfile.Line:
			if len(stmt.Token) > 1 && stmt.Token[0] == verb {
				lines = append(lines, stmt)
			}
		case *modfile.LineBlock:
			if stmt.Token[0] == verb {
				lines = append(lines, stmt.Line...)
			}
		}
	}
	return slices.DeleteFunc(lines, func(l *modfile.Line) bool { return len(l.Token) == 0 })
}

// folderOf returns the folder named by a line of a use or replace directive,
// or "" if it names a module version.
func folderOf(verb string, line *modfile.Line) string {
	ref := line.Token[len(line.Token)-1]
	if s, err := strconv.Unquote(ref); err == nil {
		ref = s
	}
	if verb == "replace" && !modfile.IsDirectoryPath(ref) {
		return ""
	}
	return ref
}

// redirect makes the folders named by verb in f, a file in dir, resolve in the
// copy. It reports whether it changed f.
func (b *builder) redirect(f *modfile.FileSyntax, verb, dir string) (changed bool) {
	for _, line := range directives(f, verb) {
		if ref := folderOf(verb, line); ref != "" {
			if to := b.relocate(dir, ref); to != ref {
				line.Token[len(line.Token)-1] = modfile.AutoQuote(to)
				changed = true
			}
		}
	}
	return changed
}

// relocate returns what the copy of dir should call the module folder that dir
// calls ref. That is ref itself unless it is absolute or roundabout.
func (b *builder) relocate(dir, ref string) string {
	target := b.follow(dir, ref)
	if fspath.IsFile(filepath.Join(target, "go.mod")) {
		b.reach(target)
	}
	from, to := b.copyOf(dir), b.copyOf(target)
	if join(from, ref) == to {
		return ref
	}
	// Stay relative: vendor/modules.txt cannot hold a space, and dst may.
	rel, err := filepath.Rel(from, to)
	if err != nil {
		return to
	}
	rel = filepath.ToSlash(rel)
	if !modfile.IsDirectoryPath(rel) {
		rel = "./" + rel
	}
	return rel
}

// reach records that the copy needs path.
func (b *builder) reach(path string) {
	if !fspath.Within(b.root, path) {
		b.outside = append(b.outside, path)
	}
}

// redirectVendor does to dir's vendor/modules.txt, if it has one, what
// redirect does to replace directives. The go command wants them to agree.
func (b *builder) redirectVendor(dir string) error {
	path := filepath.Join(dir, "vendor", "modules.txt")
	old, err := os.ReadFile(b.source(path))
	if err != nil || b.behindLink(path) {
		return nil
	}
	var out bytes.Buffer
	for line := range strings.Lines(string(old)) {
		module, ref, ok := strings.Cut(strings.TrimSpace(line), " => ")
		if ok && modfile.IsDirectoryPath(ref) {
			if to := b.relocate(dir, ref); to != ref {
				line = module + " => " + to + "\n"
			}
		}
		out.WriteString(line)
	}
	if bytes.Equal(old, out.Bytes()) {
		return nil
	}
	return b.write(path, out.Bytes())
}

// fence keeps a tree that has no module from being taken for part of one that
// happens to enclose dst.
func (b *builder) fence() error {
	if fspath.Nearest(b.dst, "go.mod") == "" {
		return nil
	}
	const text = "// The copy beneath this folder is in no module.\n"
	return os.WriteFile(filepath.Join(b.dst, "go.mod"), []byte(text), 0o666)
}

// supplyModule gives a revision from before the code in dir was a module the
// go.mod and go.sum that the user has for it now.
func (b *builder) supplyModule(dir string) error {
	if found := b.nearest(dir, "go.mod"); found != "" && fspath.Within(b.root, found) {
		return nil
	}
	if module := fspath.Nearest(dir, "go.mod"); module != "" && fspath.Within(b.root, module) {
		return b.lendModule(module)
	}
	return nil
}

// lendModule copies the user's go.mod and go.sum in dir, and those of the
// modules in the repository that it names as replacements.
func (b *builder) lendModule(dir string) error {
	path := filepath.Join(dir, "go.mod")
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := b.write(path, data); err != nil {
		return err
	}
	if err := b.copyFile(filepath.Join(dir, "go.sum")); err != nil {
		return err
	}
	b.note("this revision has no %s, so it is built with your current one", b.display(path))

	// The go command refuses a vendor folder made by an older tool.
	vendor := filepath.Join(dir, "vendor")
	if fspath.IsFolder(b.copyOf(vendor)) && !fspath.IsFile(filepath.Join(b.copyOf(vendor), "modules.txt")) {
		b.note("its %s folder predates modules and is not used", b.display(vendor))
		if err := os.RemoveAll(b.copyOf(vendor)); err != nil {
			return err
		}
	}

	f, err := modfile.Parse(path, data, nil)
	if err != nil {
		return nil // for the go command to report
	}
	var absent []*modfile.Replace
	for _, r := range f.Replace {
		target := b.follow(dir, r.New.Path)
		mod := filepath.Join(target, "go.mod")
		switch {
		case r.New.Version != "", !fspath.Within(b.root, target), fspath.IsFile(b.copyOf(mod)):
		case fspath.IsFolder(b.copyOf(target)) && fspath.IsFile(mod):
			if err := b.lendModule(target); err != nil {
				return err
			}
		default:
			absent = append(absent, r)
		}
	}
	if len(absent) == 0 {
		return nil
	}
	for _, r := range absent {
		old := r.Old
		f.DropRequire(old.Path)
		f.DropReplace(old.Path, old.Version)
	}
	f.Cleanup()
	return b.write(path, modfile.Format(f.Syntax))
}
