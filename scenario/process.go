package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tare/tare/internal/subject/drive"
	"github.com/tare/tare/internal/subject/service"
	"github.com/tare/tare/internal/sys/cgroup"
	"github.com/tare/tare/internal/text/distinct"
)

// A Process is a server to start, in the folder of the test's package.
//
// Its texts may hold the placeholders of tare.toml. Its own {{port}} is free, and its own {{dir}} is
// empty. Others know them as {{port.NAME}} and {{dir.NAME}}, and reach it at {{addr.NAME}}.
type Process struct {
	// Name is of letters, digits, - and _. By default it is the last part of what the process runs.
	Name string

	// It runs one of these. A Package is a main package, which tare builds from each side and measures.
	// Several count as one service. A Program is looked for on PATH, and an Image is run by docker or podman.
	Package, Program, Image string
	// Container runs the Package in a container.
	Container bool
	// Port is the fixed port on which an Image listens, such as 5432. Its {{port}} then leads there.
	Port int

	Args  []string
	Env   map[string]string
	Files map[string]string // to write first, by their paths from {{dir}}
	Setup [][]string        // commands to run then; {{binary}} is the latest Package

	CPUs   float64 // a limit, from which GOMAXPROCS follows
	Memory int64   // a limit, in bytes

	// Ready is a URL, or a path on its port, that must answer with a status under 400 and with ReadyText
	// in the body; or tcp://host:port. By default its port must accept a connection.
	Ready, ReadyText string
	// ReadyFunc, if not nil, is then called until it returns nil.
	ReadyFunc func(context.Context, *Server) error
	// ReadyTimeout bounds each of those waits. It is a minute by default.
	ReadyTimeout time.Duration
	// Seed, if not nil, is called once it is ready, and has ten minutes.
	Seed func(context.Context, *Server) error

	// Shared has tare start and seed it once, for all starts of all sides. That suits what the load
	// only reads. A shared Package is head's, and is not measured.
	Shared bool
}

// A Server is a Process that is running. Its methods are for any goroutine.
type Server struct {
	name, addr string
	port       string   // the name of its own
	ports      []string // all that it was told
}

// Addr returns the host:port at which the test reaches it, or nothing if it was told no port.
func (s *Server) Addr() string { return s.addr }

// URL returns http:// and its address, followed by a path.
func (s *Server) URL(path string) string { return "http://" + s.addr + path }

var (
	validName  = regexp.MustCompile(`^[\w-]+$`)
	otherRunes = regexp.MustCompile(`[^\w-]+`)
)

func (p Process) defaultName() string {
	what := path.Base(filepath.ToSlash(p.Package + p.Program + p.Image))
	what, _, _ = strings.Cut(what, ":") // an image's tag
	return cmp.Or(strings.Trim(otherRunes.ReplaceAllString(what, "-"), "-"), "service")
}

func (p Process) check() error {
	given := slices.DeleteFunc([]string{p.Package, p.Program, p.Image}, func(what string) bool { return what == "" })
	var fault string
	switch {
	case len(given) != 1:
		return errors.New("a Process needs one of Package, Program and Image")
	case !validName.MatchString(p.Name):
		fault = "must have a Name of letters, digits, - and _"
	case strings.Contains(p.Package, "..."):
		fault = `must have one main package as its Package, such as "./cmd/server"`
	case p.Container && p.Package == "":
		fault = "has Container, which is for a Package; an Image needs none"
	case p.Port != 0 && (p.Image == "" && !p.Container || p.Port < 0 || p.Port > math.MaxUint16):
		fault = "has a Port, which must be one within its container; outside one, have it listen on {{port}}"
	case p.CPUs != 0 && !(p.CPUs >= service.FewestCPUs && p.CPUs <= service.MostCPUs):
		fault = fmt.Sprintf("must have CPUs from %v to %v", service.FewestCPUs, service.MostCPUs)
	case p.Memory != 0 && p.Memory < service.LeastMemory:
		fault = "must have its Memory in bytes, such as 256 << 20"
	case slices.ContainsFunc(p.Setup, func(words []string) bool { return len(words) == 0 }):
		fault = "has an empty command in its Setup"
	default:
		return nil
	}
	return fmt.Errorf("the process %q %s", p.Name, fault)
}

// qualify gives the process's name to the placeholders of a text that are its own.
func (p Process) qualify(text string) string {
	own := "." + p.Name + "}}"
	return strings.NewReplacer("{{port}}", "{{port"+own, "{{dir}}", "{{dir"+own, "{{addr}}", "{{addr"+own,
		"{{url}}", "http://127.0.0.1:{{port"+own).Replace(text)
}

// request returns how to ask for the process, but for its readiness, and the names of the ports that it is told.
func (p Process) request() (start drive.Start, ports []string) {
	qualify := func(texts ...string) (all []string) {
		for _, text := range texts {
			all = append(all, p.qualify(text))
		}
		ports = distinct.Append(ports, service.PortNames(all...)...)
		return all
	}
	plan := service.Plan{
		Name: p.Name, Image: p.Image, Container: p.Container, Env: make(map[string]string), Files: make(map[string]string),
		Limits: cgroup.Limits{CPUs: p.CPUs, Memory: p.Memory}, ReadyText: p.ReadyText, ReadyTimeout: p.ReadyTimeout,
	}
	if p.Port != 0 {
		plan.Ports, ports = map[string]int{p.Name: p.Port}, []string{p.Name}
	}
	switch {
	case p.Package != "":
		plan.Run = []string{"{{binary}}"}
	case p.Program != "":
		plan.Run = qualify(p.Program)
	}
	plan.Run = append(plan.Run, qualify(p.Args...)...)
	for _, name := range slices.Sorted(maps.Keys(p.Env)) {
		plan.Env[name] = qualify(p.Env[name])[0]
	}
	for _, name := range slices.Sorted(maps.Keys(p.Files)) {
		path := name
		if !strings.HasPrefix(name, "{{") && !filepath.IsAbs(name) {
			path = "{{dir}}/" + name
		}
		plan.Files[p.qualify(path)] = qualify(p.Files[name])[0]
	}
	for _, words := range p.Setup {
		plan.Setup = append(plan.Setup, qualify(words...))
	}
	return drive.Start{Plan: plan, Package: p.Package, Shared: p.Shared}, ports
}

// readiness returns the Ready of the process's plan, given the name of its own port, if it has one.
func (p Process) readiness(port string) (string, error) {
	address := "127.0.0.1:{{port." + port + "}}"
	byHTTP := p.Ready != "" || p.ReadyText != ""
	switch {
	case strings.Contains(p.qualify(p.Ready), "://"):
		return p.qualify(p.Ready), nil
	case port == "" && byHTTP:
		return "", fmt.Errorf("%s is never told a port to be ready on; put {{port}} in its Args or Env, or a whole URL in Ready", p.Name)
	case port == "":
		return "", nil
	case byHTTP:
		return "http://" + address + "/" + strings.TrimPrefix(p.Ready, "/"), nil
	}
	return "tcp://" + address, nil
}
