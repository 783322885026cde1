package reach

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tare/tare/internal/sys/fspath"
)

// Edits are the files in which the sides' copies differ.
type Edits struct {
	Roots []string // of the copies, the base's first
	Files []string // relative to those
}

// A Touch is a use of a file, as package os tells of it.
type Touch struct {
	Kind string // open, stat or start
	Path string // absolute
}

// mayBeData reports whether, by its name, a file is neither Go nor a document. Code
// that cannot be watched is taken to read only such files, and those that it is given the name of.
func mayBeData(file string) bool {
	return !slices.Contains([]string{".go", ".md", ".markdown", ".rst", ".adoc"}, strings.ToLower(filepath.Ext(file)))
}

func (e Edits) mayHoldData() bool { return slices.ContainsFunc(e.Files, mayBeData) }

// mayBeUsed says how the code of a closure could use an edited file where no survey would see it, if it could.
func (e Edits) mayBeUsed(c *closure) string {
	switch {
	case c.access == sealedOff || len(e.Files) == 0:
		return ""
	case c.access == starting:
		return "may start a program"
	}
	var texts []string
	for n := range c.nodes {
		texts = append(texts, n.texts...)
	}
	names := namesIn(texts)
	for _, file := range e.Files {
		folder := filepath.Base(filepath.Dir(file))
		named := names(filepath.Base(file)) || mayBeData(file) && names(folder)
		if named || c.access == unseen && mayBeData(file) {
			return "may open " + filepath.ToSlash(file)
		}
	}
	return ""
}

// verb matches one of package fmt.
var verb = regexp.MustCompile(`%[-+# 0-9.]*[a-zA-Z]`)

// namesIn returns a function that reports whether a name is part of a path in some strings, or fits a pattern or format there.
func namesIn(texts []string) func(name string) bool {
	// A pattern with less than this, such as "*" or "%s_%d", fits too much to be a name.
	const leastSpelled = 3
	exact := make(map[string]bool)
	var patterns []string
	for _, text := range texts {
		for part := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return r == '/' || r == '\\' }) {
			exact[part] = true
			if strings.Contains(part, "%") {
				part = verb.ReplaceAllString(part, "*")
			}
			if wild := strings.Count(part, "*"); wild > 0 && len(part)-wild >= leastSpelled {
				patterns = append(patterns, part)
			}
		}
	}
	return func(name string) bool {
		name = strings.ToLower(name)
		return name != "." && (exact[name] || slices.ContainsFunc(patterns, func(pattern string) bool {
			fits, _ := path.Match(pattern, name)
			return fits
		}))
	}
}

// used says how some uses of files, by the base, meet an edit, if they do.
func (e Edits) used(touches []Touch) string {
	for _, t := range touches {
		if t.Kind == "start" {
			return "starts " + filepath.Base(t.Path)
		}
		for _, path := range []string{t.Path, fspath.Resolve(t.Path)} {
			name, inside := fspath.Relative(e.Roots[0], path)
			if inside && e.differs(name, t.Kind == "open") {
				return "opens " + filepath.ToSlash(name)
			}
		}
	}
	return ""
}

// differs reports whether what is found at a relative path differs between the sides. What
// is found of a folder is that it exists and, if it is read, the names in it.
func (e Edits) differs(name string, read bool) bool {
	// Some file systems ignore case.
	beneath := func(dir, file string) bool { return fspath.Within(strings.ToLower(dir), strings.ToLower(file)) }
	if slices.ContainsFunc(e.Files, func(file string) bool { return beneath(file, name) }) || beneath(".git", name) {
		return true
	}
	if !slices.ContainsFunc(e.Files, func(file string) bool { return beneath(name, file) }) {
		return false
	}
	base, errBase := os.ReadDir(filepath.Join(e.Roots[0], name))
	return slices.ContainsFunc(e.Roots[1:], func(root string) bool {
		head, errHead := os.ReadDir(filepath.Join(root, name))
		return errBase != nil || errHead != nil || read && !slices.EqualFunc(base, head, func(a, b os.DirEntry) bool { return a.Name() == b.Name() })
	})
}
