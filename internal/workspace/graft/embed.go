package graft

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"go/ast"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tare/tare/internal/gosource"
)

// An embedding is one go:embed directive.
type embedding struct {
	span
	files map[string][]byte // by slash-separated name
}

// readEmbeds reads the files that d embeds and adds them to its digest.
func (d *decl) readEmbeds(dir string) error {
	for _, c := range d.directives() {
		e := embedding{d.file.span(c), map[string][]byte{}}
		for _, pattern := range gosource.EmbedPatterns(c.Text) {
			if err := e.read(os.DirFS(dir), pattern); err != nil {
				return err
			}
		}
		for _, name := range slices.Sorted(maps.Keys(e.files)) {
			d.digest += fmt.Sprint(name, sha256.Sum256(e.files[name]))
		}
		if len(e.files) > 0 {
			d.embeds = append(d.embeds, e)
		}
	}
	return nil
}

func (e embedding) read(fsys fs.FS, pattern string) error {
	pattern, all := strings.CutPrefix(pattern, "all:")
	roots, _ := fs.Glob(fsys, pattern) // the compiler reports a bad one
	for _, root := range roots {
		err := fs.WalkDir(fsys, root, func(name string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			hidden := name != root && !all && strings.ContainsAny(entry.Name()[:1], "._")
			if hidden && entry.IsDir() {
				return fs.SkipDir
			}
			if !hidden && entry.Type().IsRegular() {
				e.files[name], err = fs.ReadFile(fsys, name)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// embedsTree reports whether d may be an embed.FS, whose files must keep their
// names. A string or []byte can take its content from anywhere.
func (d *decl) embedsTree() bool {
	spec, ok := d.node.(*ast.ValueSpec)
	if !ok {
		return true
	}
	_, isSlice := spec.Type.(*ast.ArrayType)
	id, _ := spec.Type.(*ast.Ident)
	return !isSlice && (id == nil || id.Name != "string")
}

// copyEmbeds adds the files that head's d embeds to out, and returns edits that
// make d embed exactly those.
func (d *decl) copyEmbeds(out map[string][]byte) []edit {
	var edits []edit
	for _, e := range d.embeds {
		text := "//go:embed"
		for _, name := range slices.Sorted(maps.Keys(e.files)) {
			data := e.files[name]
			if !d.embedsTree() {
				name = fmt.Sprintf("graft_%.8x.data", sha256.Sum256(data))
			}
			out[name] = data
			text += " " + strconv.Quote(name)
		}
		edits = append(edits, edit{e.span, text})
	}
	return edits
}

// checkEmbeds finds a file that d must write and that base needs as it is.
func (p *plan) checkEmbeds(d *decl) *conflict {
	if len(d.embeds) == 0 || !d.embedsTree() {
		return nil
	}
	users := p.remaining()
	for _, e := range d.embeds {
		for _, name := range slices.Sorted(maps.Keys(e.files)) {
			old, err := os.ReadFile(filepath.Join(p.base.dir, filepath.FromSlash(name)))
			if err == nil && bytes.Equal(old, e.files[name]) {
				continue
			}
			isSource := slices.Contains([]string{".go", ".s", ".c", ".h"}, path.Ext(name)) && !strings.HasPrefix(name, "testdata/")
			if isSource || slices.ContainsFunc(users, func(b *decl) bool { return b.wouldEmbed(name) }) {
				return conflictf(d, "%v embeds head's %s, which would change base's code", d, name)
			}
		}
	}
	return nil
}

// wouldEmbed reports whether a pattern of d matches name or a folder above it.
func (d *decl) wouldEmbed(name string) bool {
	for _, c := range d.directives() {
		for _, pattern := range gosource.EmbedPatterns(c.Text) {
			for p := name; p != "."; p = path.Dir(p) {
				if ok, _ := path.Match(strings.TrimPrefix(pattern, "all:"), p); ok {
					return true
				}
			}
		}
	}
	return false
}
