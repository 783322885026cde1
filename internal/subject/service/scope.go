package service

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tare/tare/internal/sys/fspath"
)

// placeholder matches {{port}} and {{port.s3}}. It leaves alone what only other
// templates would hold, such as {{.Name}} and {{ $labels.job }}.
var placeholder = regexp.MustCompile(`\{\{([a-z]+)(?:\.([\w-]+))?\}\}`)

// A Scope gives placeholders their values, and allocates ports and folders when
// they are first named. That of a start lies within that of the shared processes.
type Scope struct {
	runtime *Runtime
	outer   *Scope
	Dir     string // holds its folders and logs; empty if this is only a rehearsal
	Values  map[string]string

	// Err is the first failure. The caller need look only after the last expansion.
	Err error
}

// Rehearsal returns a scope that allocates nothing, with some values given.
func (r *Runtime) Rehearsal(values map[string]string) *Scope {
	return &Scope{runtime: r, Values: values}
}

// Expand replaces the placeholders of a text.
func (s *Scope) Expand(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(match string) string {
		value, err := s.value(strings.Trim(match, "{}"))
		s.Err = cmp.Or(s.Err, err)
		return value
	})
}

// ExpandAll returns the expansion of each text.
func (s *Scope) ExpandAll(texts []string) []string {
	expanded := make([]string, len(texts))
	for i, text := range texts {
		expanded[i] = s.Expand(text)
	}
	return expanded
}

func (s *Scope) value(key string) (value string, err error) {
	if value, ok := s.Values[key]; ok {
		return value, nil
	}
	kind, name, named := strings.Cut(key, ".")
	if s.outer != nil && named && s.outer.Values[key] != "" {
		return s.outer.Values[key], nil
	}
	switch {
	case kind == "env" && named:
		value, set := os.LookupEnv(name)
		if !set {
			return "", fmt.Errorf("{{%s}} needs the variable %s; set it", key, name)
		}
		s.runtime.Secrets.Add("", value)
		return value, nil
	case kind == "addr":
		port, err := s.value(portKey(name))
		return "127.0.0.1:" + port, err
	case kind != "port" && kind != "dir":
		return "", fmt.Errorf("{{%s}} means nothing there; write port, port.NAME, addr.NAME, dir, dir.NAME, env.NAME, root, binary, source or url, "+
			"or duration in a load tool or a query", key)
	case s.Dir == "":
		value = "1"
	case kind == "port":
		var port int
		port, err = s.runtime.ports.Take()
		value = strconv.Itoa(port)
	default:
		value = filepath.Join(s.Dir, key)
		err = os.Mkdir(value, 0o700)
	}
	s.Values[key] = value
	return value, err
}

// portKey returns the key of the port with a name, which may be empty.
func portKey(name string) string { return strings.TrimSuffix("port."+name, ".") }

// port returns the port with a key.
func (s *Scope) port(key string) int {
	value, err := s.value(key)
	s.Err = cmp.Or(s.Err, err)
	port, _ := strconv.Atoi(value)
	return port
}

// writeFiles writes files, whose names are relative to {{dir}}, for a server that reads texts as expand gives them.
func (s *Scope) writeFiles(files map[string]string, expand func(string) string) error {
	for name, text := range files {
		name = s.Expand(name)
		if !filepath.IsAbs(name) {
			name = filepath.Join(s.Expand("{{dir}}"), name)
		}
		text = expand(text)
		if s.Err != nil {
			return s.Err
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

func (s *Scope) holds(path string) bool {
	return fspath.Within(s.Dir, path) || s.outer != nil && s.outer.holds(path)
}

// ShareWith gives an outer scope whatever a plan names, and that only s has a value for.
func (s *Scope) ShareWith(outer *Scope, plan Plan) {
	texts := slices.Concat(plan.texts(), slices.Concat(plan.Setup...))
	for _, match := range placeholder.FindAllStringSubmatch(strings.Join(texts, " "), -1) {
		key := strings.Replace(strings.Trim(match[0], "{}"), "addr.", "port.", 1)
		if s.Values[key] != "" && outer.Values[key] == "" {
			outer.Values[key] = s.Values[key]
		}
	}
}

// HostAddr returns the host:port at which this machine reaches {{port.NAME}}.
func (s *Scope) HostAddr(name string) (string, error) {
	address := s.Expand("127.0.0.1:{{port." + name + "}}")
	return address, s.Err
}
