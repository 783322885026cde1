package command

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tare/tare/internal/config"
	"github.com/tare/tare/internal/store/saved"
	"github.com/tare/tare/internal/sys/atomicfile"
	"github.com/tare/tare/internal/sys/fspath"
)

// spareInputs refuses a path to write, given by flag, that the command might also read.
func (c *Call) spareInputs(flag, path string) error {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	resolved, err := atomicfile.Resolve(path)
	if err != nil {
		return nil // it is an open file that has no name
	}
	if strings.HasSuffix(resolved, saved.Extension) && c.Command.ReadsRuns {
		return fmt.Errorf("%s %s would overwrite the run itself; name another file", flag, path)
	}
	stdin, err := os.Stdin.Stat()
	redirected := err == nil && os.SameFile(stdin, info)
	named := slices.ContainsFunc(c.mentioned(), func(name string) bool { return SameFile(name, path) })
	if redirected || named || c.inNamedFolder(resolved) {
		return ReplacesInput(flag, path)
	}
	// A benchmark may open its test data by any name.
	if c.Flags.Lookup("bench") != nil && inTestdata(c.Dir, resolved) {
		return fmt.Errorf("%s %s would replace test data; name another file", flag, path)
	}
	if kind := c.inputKind(resolved); kind != "" && !atomicfile.IsStream(path) {
		return fmt.Errorf("%s %s would replace %s; name another file", flag, path, kind)
	}
	return nil
}

// inTestdata reports whether a file lies in a testdata folder that the working directory does not.
func inTestdata(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && slices.Contains(strings.Split(filepath.ToSlash(rel), "/"), "testdata")
}

// ReplacesInput refuses a file to write, named by a flag.
func ReplacesInput(flag, path string) error {
	return fmt.Errorf("%s %s would replace the input; name another file", flag, path)
}

// mentioned returns whatever might name a file to read in the arguments, and in the
// values of all flags but those that are known to name none.
func (c *Call) mentioned() []string {
	noInput := []string{"o", "doc", "profiles", "format", "note", "bench", "vs", "run", "unit", "tags", "sort"}
	texts := slices.Concat(c.Args, scenarioFiles(c.Config))
	for flag, setting := range c.Settings {
		if !slices.Contains(noInput, flag) {
			texts = append(texts, setting.Values...)
		}
	}
	return namesIn(texts)
}

// scenarioFiles returns the arguments and the files of bodies that tare.toml's scenarios have.
func scenarioFiles(file *config.File) (texts []string) {
	root := filepath.Dir(file.Path)
	for _, s := range file.Scenarios {
		for _, arg := range slices.Concat(s.Args, s.Load.Run) {
			texts = append(texts, strings.ReplaceAll(arg, "{{root}}", root))
		}
		for _, r := range s.Load.Requests {
			texts = append(texts, r.BodyFile, filepath.Join(root, strings.TrimPrefix(r.BodyFile, "{{root}}")))
		}
	}
	return texts
}

// namesIn returns texts, and their parts that might be paths: the words of a command
// line, the file of label=file or -flag=file, and that of @file or <file.
func namesIn(texts []string) (names []string) {
	divides := func(r rune) bool { return strings.ContainsRune(`,;|<@()'"`, r) }
	for _, text := range texts {
		names = append(names, text)
		if words, _ := splitWords(text); len(words) > 1 {
			names = append(names, namesIn(words)...)
		}
		if _, value, ok := strings.Cut(text, "="); ok {
			names = append(names, namesIn([]string{value})...)
		}
		names = append(names, strings.FieldsFunc(text, divides)...)
	}
	return names
}

// inNamedFolder reports whether a file lies in a folder that is given to a program. One
// that holds the working directory does not count, since reports are kept there.
func (c *Call) inNamedFolder(path string) bool {
	return slices.ContainsFunc(namesIn(slices.Concat(c.Passed(), c.Settings["exec"].Values)), func(name string) bool {
		info, err := os.Stat(name)
		return err == nil && info.IsDir() && !liesIn(".", info) && liesIn(path, info)
	})
}

// liesIn reports whether path is folder, or lies beneath it.
func liesIn(path string, folder os.FileInfo) bool {
	absolute, _ := filepath.Abs(path)
	return slices.ContainsFunc(slices.Collect(fspath.Upward(absolute)), func(dir string) bool {
		info, err := os.Stat(dir)
		return err == nil && os.SameFile(info, folder)
	})
}

// inputKind describes a file that commands read without its being named, and that no
// report is like. It returns nothing for any other.
func (c *Call) inputKind(path string) string {
	switch name := filepath.Base(path); {
	case name == "tare.toml" || SameFile(path, c.Config.Path):
		return "tare's settings"
	case filepath.Ext(name) == ".go" || slices.Contains([]string{"go.mod", "go.sum", "go.work"}, name):
		return "source code"
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	const longestMagic = 16
	start, _ := io.ReadAll(io.LimitReader(file, longestMagic))
	switch {
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		return "a saved run or a profile"
	case bytes.HasPrefix(start, []byte("tare-history ")):
		return "a part of a history"
	case bytes.HasPrefix(start, []byte("\x7fELF")):
		return "a program"
	}
	return ""
}

// SameFile reports whether two paths name one regular file, which need not exist yet.
func SameFile(a, b string) bool {
	if a == "" || b == "" {
		return false
	}
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil || errB == nil {
		return errA == nil && errB == nil && infoA.Mode().IsRegular() && os.SameFile(infoA, infoB)
	}
	a, errA = atomicfile.Resolve(a)
	b, errB = atomicfile.Resolve(b)
	folderA, _ := os.Stat(filepath.Dir(a))
	folderB, _ := os.Stat(filepath.Dir(b))
	return errA == nil && errB == nil && filepath.Base(a) == filepath.Base(b) && os.SameFile(folderA, folderB)
}
