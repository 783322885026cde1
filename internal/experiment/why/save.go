package why

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/sys/atomicfile"
)

var unsafeInName = regexp.MustCompile(`[^\pL\pN_.=-]+`)

// save writes a subject's profiles, one file for each side and kind. Both sides'
// cover the same number of operations.
func (j *job) save(q *inquiry, s *Subject) {
	stem := []rune(unsafeInName.ReplaceAllString(filepath.Base(s.Package)+"."+s.Name, "_"))
	name := strings.Trim(string(stem[:min(len(stem), 50)]), "._-")
	// Names may differ only in what was replaced, or in case.
	j.stems[strings.ToLower(name)]++
	if j.stems[strings.ToLower(name)] > 1 {
		name += fmt.Sprint("~", j.stems[strings.ToLower(name)])
	}
	for _, kind := range slices.Sorted(maps.Keys(q.files)) {
		var ops float64
		for _, f := range q.files[kind][head] {
			ops += f.Ops
		}
		for _, side := range q.sides {
			file := name + "." + string(kind)
			if kind == result.Trace {
				file = name + "." + string(profdiff.Asleep)
			}
			if q.compared() {
				file += either(side, ".head", ".base")
			}
			c := q.code[side]
			data, err := profdiff.Encode(q.files[kind][side], ops, func(path string) string { return c.userPath(c.locate(path)) })
			j.report.keep(s, j.SaveIn, file+".pprof", data, err)
		}
	}
}

// keep saves a profile in a folder, if there is one. The report is worth having without.
func (r *Report) keep(s *Subject, dir, name string, data []byte, err error) {
	if dir == "" {
		return
	}
	if err == nil {
		err = os.MkdirAll(dir, 0o755)
	}
	if err == nil {
		err = atomicfile.Write(filepath.Join(dir, name), data)
	}
	if err != nil {
		r.warn("a profile was not saved: "+err.Error(), "free some space, or give -profiles a folder that you can write")
		return
	}
	r.Saved, s.Files = dir, append(s.Files, filepath.Join(dir, name))
}
