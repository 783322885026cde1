package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tare/tare/internal/subject/service"
	"github.com/tare/tare/internal/sys/cgroup"
	"github.com/tare/tare/internal/text/phrase"
)

// A Scenario is one [[scenario]] table: a service, what it needs, and its load.
// docs/macro.md describes the keys. Texts still hold their {{placeholders}}.
type Scenario struct {
	Name    string   `toml:"name"`
	Package string   `toml:"package"`
	Args    []string `toml:"args"`
	URL     string   `toml:"url"`
	Supervision

	Container bool `toml:"container"`

	Processes []Process `toml:"process"`
	Load      LoadStep  `toml:"load"`
	Exclusive bool      `toml:"exclusive"`
	Soak      *Duration `toml:"soak"`

	Endpoint   string   `toml:"metrics"`
	Prometheus string   `toml:"prometheus"`
	Metrics    []Metric `toml:"metric"`

	// Place returns the file and line of a key within the table.
	Place func(key ...string) string `toml:"-"`
}

// Supervision is how the service, or another process, is brought up and confined.
type Supervision struct {
	Env   map[string]string `toml:"env"`
	Files map[string]string `toml:"files"`
	Setup [][]string        `toml:"setup"`
	Seed  [][]string        `toml:"seed"`

	Ready        string   `toml:"ready"`
	ReadyText    string   `toml:"ready-text"`
	ReadyRun     []string `toml:"ready-run"`
	ReadyTimeout Duration `toml:"ready-timeout"`

	CPUs   float64 `toml:"cpus"`
	Memory Size    `toml:"memory"`

	Ports map[string]int `toml:"ports"`
}

// Plan returns the plan of a server that is supervised so.
func (s Supervision) Plan(name string, run []string, dir string) service.Plan {
	return service.Plan{
		Name: name, Run: run, Dir: dir, Env: s.Env, Files: s.Files, Setup: s.Setup, Seed: s.Seed,
		Ready: s.Ready, ReadyText: s.ReadyText, ReadyRun: s.ReadyRun, ReadyTimeout: s.ReadyTimeout.Duration,
		Limits: cgroup.Limits{CPUs: s.CPUs, Memory: s.Memory.Bytes}, Ports: s.Ports,
	}
}

// A Process is something that runs beside the service.
type Process struct {
	Name   string   `toml:"name"`
	Image  string   `toml:"image"`
	Run    []string `toml:"run"`
	Shared bool     `toml:"shared"`
	After  bool     `toml:"after"`
	Supervision
}

// A Metric is a row that comes from the service's endpoint, or from Prometheus.
type Metric struct {
	Unit   string            `toml:"unit"`
	Name   string            `toml:"name"`
	Labels map[string]string `toml:"labels"`
	Query  string            `toml:"query"`
}

// A Duration is written as for a flag.
type Duration struct {
	time.Duration
	wrong bool // the decoder would not say on which line
}

func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = Duration{parsed, err != nil || parsed < 0}
	return nil
}

// A Size is an amount of memory, written as for a flag or for Kubernetes.
type Size struct {
	Bytes int64
	wrong bool
}

func (s *Size) UnmarshalText(text []byte) error {
	n, err := ParseSize(string(text))
	*s = Size{n, err != nil || n < service.LeastMemory}
	return nil
}

// ParseSize reads a number of bytes with any unit, whose B may be left out.
func ParseSize(text string) (int64, error) {
	number := strings.TrimRight(text, "kKMGTiB")
	scale, known := map[string]float64{
		"": 1, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30, "Ti": 1 << 40,
	}[strings.TrimSuffix(text[len(number):], "B")]
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !known || !(n >= 0 && n*scale < math.MaxInt64) {
		return 0, errors.New("write a size such as 500MB or 2GiB")
	}
	return int64(n * scale), nil
}

// unknownScenarioKey explains a key, with the names of its tables, that no scenario has.
func unknownScenarioKey(path []string) string {
	table, depth := reflect.TypeFor[Scenario](), 1
	for ; depth < len(path)-1; depth++ {
		inner := keysOf(table)[path[depth]]
		if inner == nil || inner.Kind() != reflect.Struct {
			break
		}
		table = inner
	}
	key, known := path[depth], slices.Sorted(maps.Keys(keysOf(table)))
	hint := cmp.Or(phrase.Suggest("", key, known), " its keys are "+strings.Join(known, ", "))
	return fmt.Sprintf("unknown key %q in [%s];%s", key, strings.Join(path[:depth], "."), hint)
}

// keysOf returns the keys of a table, each with its type or that of its elements.
func keysOf(table reflect.Type) map[string]reflect.Type {
	keys := make(map[string]reflect.Type)
	for _, field := range reflect.VisibleFields(table) {
		if key := field.Tag.Get("toml"); key != "" && key != "-" {
			keys[key] = field.Type
			if field.Type.Kind() == reflect.Slice {
				keys[key] = field.Type.Elem()
			}
		}
	}
	return keys
}

// checkScenarios gives each scenario its places, and finds keys that are missing or at odds.
func checkScenarios(all []Scenario, at places) error {
	scenarios := make(names)
	for i := range all {
		s := &all[i]
		c := checker{at: at, table: []string{"scenario", strconv.Itoa(i)}, errs: new([]error)}
		s.Place = c.place
		c.refuse(!word.MatchString(s.Name), "name", "must be given, in letters, digits, - and _")
		c.refuse(scenarios.repeat(s.Name), "name", "is that of an earlier scenario; choose another")
		c.refuse(s.Package == "" || strings.Contains(s.Package, "..."), "package",
			`must name the main package of the service, such as "./cmd/server"`)
		c.supervision(s.Supervision)
		c.refuse(s.Ports != nil && !s.Container, "ports", "lead into a container; add container = true, or remove them")
		c.duration("soak", s.Soak)
		c.within("load").load(s.Load)
		processes, units := names{"service": true}, make(names)
		for k, p := range s.Processes {
			c := c.within("process", strconv.Itoa(k))
			c.refuse(!word.MatchString(p.Name), "name", "must be given, in letters, digits, - and _")
			c.refuse(processes.repeat(p.Name), "name", "is taken; choose another")
			c.refuse(len(p.Run) == 0 && p.Image == "", "run",
				`must list a program and its arguments, such as ["redis-server", "--port", "{{port.redis}}"], unless there is an image`)
			c.refuse(strings.HasPrefix(p.Image, "-") || strings.ContainsAny(p.Image, " \t\n"), "image", `must name one image, such as "postgres:17"`)
			c.refuse(p.Ports != nil && p.Image == "", "ports", "lead into a container; add an image, or remove them")
			c.refuse(p.Shared && p.After, "after",
				"cannot be, since a shared process outlives each start of the service; remove one of the two")
			c.refuse(p.Ready == "" && p.ReadyText != "", "ready-text", "needs a URL in ready")
			c.supervision(p.Supervision)
		}
		for k, m := range s.Metrics {
			c := c.within("metric", strconv.Itoa(k))
			c.refuse(m.Unit == "" || strings.ContainsAny(m.Unit, " \t\n"), "unit", `must name the row in one word, such as "misses/op"`)
			c.refuse(units.repeat(m.Unit), "unit", "is that of an earlier metric; choose another")
			c.refuse((m.Name == "") == (m.Query == ""), "name", "or query must be given, and not both")
			c.refuse(m.Name != "" && s.Endpoint == "", "name", `needs the service's endpoint; give the scenario metrics = "/metrics"`)
			c.refuse(m.Query != "" && s.Prometheus == "", "query", "needs a server; give the scenario its URL in prometheus")
			c.refuse(m.Query != "" && m.Labels != nil, "labels", "go with name; a query has its own")
		}
		if len(*c.errs) > 0 {
			return errors.Join(*c.errs...)
		}
	}
	return nil
}

// names are those that were given so far.
type names map[string]bool

// repeat adds a name, and reports whether it was there already.
func (n names) repeat(name string) bool {
	repeated := n[name]
	n[name] = true
	return repeated
}

// A checker gathers the faults of a table, and of those within it.
type checker struct {
	at    places
	table []string
	errs  *[]error
}

func (c checker) place(key ...string) string { return c.at.place(slices.Concat(c.table, key)...) }

func (c checker) within(table ...string) checker {
	return checker{c.at, slices.Concat(c.table, table), c.errs}
}

func (c checker) refuse(wrong bool, key, why string) {
	if wrong {
		*c.errs = append(*c.errs, fmt.Errorf("%s: %s %s", c.place(key), key, why))
	}
}

func (c checker) duration(key string, d *Duration) {
	c.refuse(d != nil && d.wrong, key, `must be a duration with its unit, such as "500ms" or "20s"`)
}

func (c checker) supervision(s Supervision) {
	c.duration("ready-timeout", &s.ReadyTimeout)
	c.refuse(s.Memory.wrong, "memory", `must be a size of 1MiB or more, such as "256MiB" or "2GB"`)
	const commands = `must be a list of commands, each a list of words, such as [["make", "data"]]`
	empty := func(words []string) bool { return len(words) == 0 }
	c.refuse(slices.ContainsFunc(s.Setup, empty), "setup", commands)
	c.refuse(slices.ContainsFunc(s.Seed, empty), "seed", commands)
	c.refuse(s.CPUs != 0 && !(s.CPUs >= service.FewestCPUs && s.CPUs <= service.MostCPUs), "cpus",
		fmt.Sprint("must be a number of cores, from ", service.FewestCPUs, " to ", service.MostCPUs))
	c.refuse(s.ReadyText != "" && strings.HasPrefix(s.Ready, "tcp:"), "ready-text", "needs a URL of HTTP in ready")
	for name, port := range s.Ports {
		c.refuse(!word.MatchString(name) || port < 1 || port > math.MaxUint16, "ports",
			"must give the NAME of each {{port.NAME}} a port of the container, such as {db = 5432}")
	}
	for name := range s.Env {
		c.refuse(name == "" || strings.Contains(name, "="), "env", "has a name that is empty or holds =")
	}
}

var word = regexp.MustCompile(`^[\w-]+$`)
