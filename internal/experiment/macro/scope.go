package macro

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/tare/tare/internal/sys/fspath"
)

// placeholder matches {{port}} and {{port.s3}}. It leaves alone what only other
// templates would hold, such as {{.Name}} and {{ $labels.job }}.
var placeholder = regexp.MustCompile(`\{\{([a-z]+)(?:\.([\w-]+))?\}\}`)

// A scope gives placeholders their values, and allocates ports and folders when
// they are first named. That of a start lies within that of the shared processes.
type scope struct {
	job    *job
	outer  *scope
	dir    string // holds its folders and logs; empty if this is only a rehearsal
	values map[string]string

	// err is the first failure. The caller need look only after the last expansion.
	err error
}

func (s *scope) expand(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(match string) string {
		value, err := s.value(strings.Trim(match, "{}"))
		s.err = cmp.Or(s.err, err)
		return value
	})
}

func (s *scope) expandAll(texts []string) []string {
	expanded := make([]string, len(texts))
	for i, text := range texts {
		expanded[i] = s.expand(text)
	}
	return expanded
}

func (s *scope) value(key string) (value string, err error) {
	if value, ok := s.values[key]; ok {
		return value, nil
	}
	kind, name, named := strings.Cut(key, ".")
	if s.outer != nil && named && s.outer.values[key] != "" {
		return s.outer.values[key], nil
	}
	switch {
	case kind == "env" && named:
		value, set := os.LookupEnv(name)
		if !set {
			return "", fmt.Errorf("{{%s}} needs the variable %s; set it", key, name)
		}
		s.job.secrets.Add("", value)
		return value, nil
	case kind != "port" && kind != "dir":
		return "", fmt.Errorf("{{%s}} means nothing there; write port, port.NAME, dir, dir.NAME, env.NAME, root, binary, source or url, "+
			"or duration in a load tool or a query", key)
	case s.dir == "":
		value = "1"
	case kind == "port":
		var port int
		port, err = s.job.ports.Take()
		value = strconv.Itoa(port)
	default:
		value = filepath.Join(s.dir, key)
		err = os.Mkdir(value, 0o700)
	}
	s.values[key] = value
	return value, err
}

// writeFiles writes files, whose names are relative to {{dir}}.
func (s *scope) writeFiles(files map[string]string) error {
	for name, text := range files {
		name = s.expand(name)
		if !filepath.IsAbs(name) {
			name = filepath.Join(s.expand("{{dir}}"), name)
		}
		text = s.expand(text)
		if s.err != nil {
			return s.err
		}
		if !s.holds(name) {
			return fmt.Errorf("the file %s lies outside the folders that were allocated; name it from {{dir}}", name)
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600)); err != nil {
			return err
		}
	}
	return nil
}

func (s *scope) holds(path string) bool {
	return fspath.Within(s.dir, path) || s.outer != nil && s.outer.holds(path)
}
