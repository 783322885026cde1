package service

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tare/tare/internal/sys/container"
)

// loopback matches an address of the host's, which means something else in a container.
var loopback = regexp.MustCompile(`\b(?:127\.0\.0\.1|localhost):(\d+)\b`)

// A view is a stack as one container sees it. The container has a network interface of its own, and
// only the files that its plan names.
type view struct {
	stack  *Stack
	engine *container.Engine
	name   string
	asUser bool // it runs as tare's user, so it may write to the user's folders

	own    map[int]int    // the ports that it listens on, by those of the host that lead to them
	routes map[int]string // how it reaches the other ports of the host
	mounts map[string]bool
}

func (s *Stack) newView(plan Plan) (*view, error) {
	engine, err := s.runtime.openEngine(s.Alive)
	if err != nil {
		return nil, err
	}
	v := &view{
		stack: s, engine: engine, name: plan.Name, asUser: plan.Container,
		own: make(map[int]int), routes: make(map[int]string), mounts: make(map[string]bool),
	}
	for _, port := range s.declaredPorts(plan) {
		owner := s.runtime.owners[port]
		// A fixed port that is taken must fail, or the server would be ready by another's answer.
		fixed := !s.runtime.ports.given[port]
		if fixed || (owner == nil || owner.box == nil) && Listening(s.Alive, hostAddress(port)) != nil {
			v.own[port] = port
		}
	}
	for name, inner := range plan.Ports {
		v.own[s.port(portKey(name))] = inner
	}
	foreign := portKeys(plan.Foreign)
	for _, key := range portKeys(plan.texts()) {
		port := s.port(key)
		if v.own[port] == 0 && s.runtime.owners[port] == nil && !slices.Contains(foreign, key) {
			v.own[port] = port
		}
	}
	return v, s.Err
}

// texts are those that the server itself reads.
func (p Plan) texts() []string {
	return slices.Concat(p.Run, slices.Collect(maps.Values(p.Env)), slices.Collect(maps.Values(p.Files)))
}

// PortNames returns the names of the ports whose placeholders some texts hold. That of a bare {{port}} is empty.
func PortNames(texts ...string) (names []string) {
	for _, match := range placeholder.FindAllStringSubmatch(strings.Join(texts, " "), -1) {
		if match[1] == "port" {
			names = append(names, match[2])
		}
	}
	return names
}

// portKeys returns the keys of those placeholders, such as "port.db".
func portKeys(texts []string) (keys []string) {
	for _, name := range PortNames(texts...) {
		keys = append(keys, portKey(name))
	}
	return keys
}

// declaredPorts returns those that a plan gives as the server's own: where it is ready, its {{url}} if
// it is a service, and the port of its own name.
func (s *Stack) declaredPorts(plan Plan) (ports []int) {
	var addresses string
	if plan.Ready != "" {
		addresses = s.Address(plan.Ready)
	}
	if plan.Container {
		addresses += " " + s.Values["url"]
	}
	for _, match := range loopback.FindAllStringSubmatch(addresses, -1) {
		port, _ := strconv.Atoi(match[1])
		ports = append(ports, port)
	}
	if key := portKey(plan.Name); slices.Contains(portKeys(plan.texts()), key) {
		ports = append(ports, s.port(key))
	}
	return ports
}

// claimPorts records the ports that a server is taken to listen on. One on the host may only be calling
// those that it names first, so a container that declares one takes it over.
func (s *Stack) claimPorts(plan Plan, p *Process) {
	r := s.runtime
	if r.owners == nil {
		r.owners = make(map[int]*Process)
	}
	if p.box != nil {
		for port := range p.box.own {
			r.owners[port] = p
		}
		return
	}
	ports := s.declaredPorts(plan)
	foreign := portKeys(plan.Foreign)
	for _, key := range portKeys(plan.texts()) {
		if !slices.Contains(foreign, key) {
			ports = append(ports, s.port(key))
		}
	}
	for _, port := range ports {
		r.owners[port] = cmp.Or(r.owners[port], p)
	}
}

// expand is Scope.Expand for a text that the container reads. It mounts the paths that the text names,
// and turns each of the scenario's addresses into one that works there.
func (v *view) expand(text string) string {
	s := v.stack
	var out strings.Builder
	from := 0
	for _, at := range placeholder.FindAllStringSubmatchIndex(text, -1) {
		out.WriteString(text[from:at[0]])
		from = at[1]
		match := text[at[0]:at[1]]
		value := s.Expand(match)
		switch kind := text[at[2]:at[3]]; kind {
		case "dir", "root", "source", "binary":
			value = v.mount(value, kind == "dir" || v.asUser)
		case "port":
			port, _ := strconv.Atoi(value)
			whole := strings.HasSuffix(out.String(), "127.0.0.1:") || strings.HasSuffix(out.String(), "localhost:")
			if v.own[port] == 0 && !whole {
				s.Err = cmp.Or(s.Err, fmt.Errorf("%s runs in a container, where %s alone leads nowhere; write %s for the host and the port, "+
					"or if it listens there, name that port in its ready", v.name, match, strings.Replace(match, "port", "addr", 1)))
			}
		}
		out.WriteString(value)
	}
	out.WriteString(text[from:])
	return loopback.ReplaceAllStringFunc(out.String(), v.translate)
}

// translate returns what the container must write for an address on the host's loopback.
func (v *view) translate(address string) string {
	_, digits, _ := net.SplitHostPort(address)
	port, _ := strconv.Atoi(digits)
	r := v.stack.runtime
	inner, own := v.own[port]
	switch {
	case own && inner == port:
		// Its own loopback cannot be published. Linux lets it call this address too.
		return "0.0.0.0:" + digits
	case own, !r.ports.given[port] && r.owners[port] == nil:
		// It tells the first to clients on the host, and the second is no business of tare's.
		return address
	}
	if v.routes[port] == "" {
		route, err := v.route(port)
		v.routes[port], v.stack.Err = route, cmp.Or(v.stack.Err, err)
	}
	return v.routes[port]
}

// route returns the address at which the container reaches a port of the host. Only a container that is
// already up is reached directly. Any other port is reached on the host, where a later container will publish it.
func (v *view) route(port int) (string, error) {
	owner := v.stack.runtime.owners[port]
	switch {
	case owner != nil && owner.box != nil:
		return net.JoinHostPort(owner.box.address, strconv.Itoa(owner.box.own[port])), nil
	case !v.engine.Native:
		return net.JoinHostPort("host.docker.internal", strconv.Itoa(port)), nil
	case v.engine.Rootless:
		return "", fmt.Errorf("%s runs in a container of a rootless engine, which cannot reach the host's 127.0.0.1; "+
			"run what it calls in a container too, and start that first", v.name)
	}
	subnet, err := v.engine.Subnet(v.stack.Alive)
	if err != nil {
		return "", err
	}
	return relay(v.stack.Alive, subnet, hostAddress(port))
}

// mount gives the container a file or folder of the host, and returns its path there.
func (v *view) mount(path string, writable bool) string {
	if path != "" {
		v.mounts[path] = v.mounts[path] || writable
	}
	return container.Path(path)
}

// shareFolders opens its folders to whichever user an image runs as. The stack's folder above them keeps
// the host's other users out. No file becomes writable, since some servers would then ignore it.
func (v *view) shareFolders() {
	for folder, writable := range v.mounts {
		if !writable {
			continue
		}
		// What another container made is not tare's to change.
		_ = filepath.Walk(folder, func(path string, info fs.FileInfo, err error) error {
			switch {
			case err != nil:
			case info.IsDir():
				_ = os.Chmod(path, 0o777)
			case info.Mode().IsRegular():
				_ = os.Chmod(path, info.Mode()|0o444)
			}
			return nil
		})
	}
}
