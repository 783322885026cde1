package checkout

import (
	"bytes"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tare/tare/internal/gosource"
	"github.com/tare/tare/internal/sys/fspath"
)

// An embedIndex knows which paths //go:embed directives name. Those are
// part of the build, and are copied whatever their size.
type embedIndex struct {
	layout
	patterns map[string][]string // by folder, filled as needed
}

// covers reports whether file, or a folder that holds it, is embedded, and
// whether file is a folder on the way to something that may be.
func (x *embedIndex) covers(file string) (embedded, holdsEmbedded bool) {
	// A package can embed only what lies beneath it.
	for dir := range fspath.Upward(filepath.Dir(file)) {
		if !fspath.Within(x.root, dir) {
			break
		}
		rel, _ := filepath.Rel(dir, file)
		names := fspath.Names(rel)
		for _, pattern := range x.patternsIn(dir) {
			globs := strings.Split(strings.TrimPrefix(pattern, "all:"), "/")
			n := min(len(globs), len(names))
			if ok, _ := path.Match(path.Join(globs[:n]...), path.Join(names[:n]...)); !ok {
				continue
			}
			if n == len(globs) {
				return true, false
			}
			holdsEmbedded = true
		}
	}
	return false, holdsEmbedded
}

// patternsIn returns the patterns of the Go files in dir, both the revision's
// and the user's, since the latter include ignored ones.
func (x *embedIndex) patternsIn(dir string) []string {
	patterns, ok := x.patterns[dir]
	if ok {
		return patterns
	}
	for _, dir := range slices.Compact([]string{x.copyOf(dir), dir}) {
		for _, file := range gosource.Files(dir) {
			if fspath.IsFile(file) {
				src, _ := os.ReadFile(file)
				patterns = append(patterns, embedPatterns(src)...)
			}
		}
	}
	if x.patterns == nil {
		x.patterns = make(map[string][]string)
	}
	x.patterns[dir] = patterns
	return patterns
}

// embedPatterns returns the arguments of the //go:embed lines in src. It does
// not parse Go: a line in a string literal only makes for a needless copy.
func embedPatterns(src []byte) []string {
	var patterns []string
	for line := range bytes.Lines(src) {
		text := bytes.TrimSpace(line)
		if bytes.HasPrefix(text, []byte("//go:embed")) {
			patterns = append(patterns, gosource.EmbedPatterns(string(text))...)
		}
	}
	return patterns
}
