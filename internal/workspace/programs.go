package workspace

import (
	"errors"
	"fmt"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// findCommands makes the suites of the command lines, if any. Several are rivals if there
// is a side for each. One that runs on copied source does so in each side's copy.
func (w *Workspace) findCommands() error {
	for _, s := range w.Sides {
		lines := w.Commands
		if !w.Single && len(lines) > 1 {
			lines = lines[s.index : s.index+1]
		}
		for i, line := range lines {
			w.Found = Programs
			path, err := lookPath(line.Words[0], s.dir)
			if err != nil {
				return fmt.Errorf("%s cannot be run in %s: %w\n"+
					`-exec takes a program and its arguments; for a shell's syntax write -exec 'sh -c "..."'`, line.Words[0], s, err)
			}
			if s.index == 0 {
				w.Suites = append(w.Suites, &Suite{Functions: []string{line.Text}, Parts: make([]*Part, len(w.Sides))})
			}
			command := &Command{Path: path, Args: slices.Concat(line.Words[1:], w.Args), Dir: s.dir}
			w.Suites[i].Parts[s.index] = &Part{Side: s, Command: command}
		}
	}
	return nil
}

// lookPath finds a program as a shell in dir would.
func lookPath(name, dir string) (string, error) {
	if filepath.Base(name) != name && !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	path, err := exec.LookPath(name)
	if failure, ok := errors.AsType[*exec.Error](err); ok {
		err = failure.Err
	}
	return path, err
}

// chooseMains turns the suites into programs if -main asks for that, or if the
// user named one main package that has no benchmarks.
func (w *Workspace) chooseMains() error {
	isMain := func(s *Suite) bool {
		return !slices.ContainsFunc(s.Parts, func(p *Part) bool { return p != nil && p.Package.Name != "main" })
	}
	w.Found = w.Kind
	if w.Kind == BenchmarksOrProgram {
		w.Found = Benchmarks
		onePackage := len(w.Patterns) == 1 && !strings.Contains(w.Patterns[0], "...")
		if onePackage && len(w.Names)+len(w.Rivals) == 0 && isMain(w.Suites[0]) {
			w.Found = Programs
		}
	}
	if w.Found != Programs {
		return nil
	}
	for _, s := range w.Suites {
		if !isMain(s) {
			return fmt.Errorf("%s is not a main package; to measure its benchmarks, name it without -main", s.ImportPath)
		}
		s.Functions = []string{path.Base(s.ImportPath)}
	}
	return nil
}
