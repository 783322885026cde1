package macro

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tare/tare/internal/config"
	"github.com/tare/tare/internal/subject/service"
	"github.com/tare/tare/internal/sys/cgroup"
)

const (
	readyTimeout   = time.Minute
	commandTimeout = 10 * time.Minute // for set-up, seeding and a load tool
)

// A stack is servers that were started in order, and are stopped together.
type stack struct {
	*scope
	client  *http.Client
	servers []*service.Process

	// alive ends when any of them does.
	alive context.Context
	end   context.CancelFunc
}

func (t *trial) newStack(ctx context.Context, outer *scope, side, layout int) (*stack, error) {
	binary, err := t.workspace.Relink(ctx, t.main.Parts[side], layout)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(t.workspace.Scratch, "start")
	if err != nil {
		return nil, err
	}
	values := map[string]string{"root": t.root, "binary": binary, "source": t.workspace.Folder(t.workspace.Sides[side], t.root)}
	s := &stack{scope: &scope{job: t.job, outer: outer, dir: dir, values: values}, client: service.Client(t.Load.Insecure)}
	s.alive, s.end = context.WithCancel(ctx)
	return s, nil
}

// A launch is one server to bring up.
type launch struct {
	config.Supervision
	name  string
	words []string
	dir   string
	env   []string // overrides the scenario's, for its commands too
	probe *probe   // nil but for the service
}

// startProcesses starts those that are wanted, in the folder of tare.toml.
func (s *stack) startProcesses(all []config.Process, wanted func(config.Process) bool) error {
	for _, p := range all {
		if !wanted(p) {
			continue
		}
		if err := s.start(launch{Supervision: p.Supervision, name: p.Name, words: p.Run, dir: s.job.root}); err != nil {
			return err
		}
	}
	return nil
}

// start writes a server's files, runs its set-up, starts it, waits for it and seeds it.
func (s *stack) start(l launch) error {
	env := slices.Clone(s.job.workspace.ChildEnv)
	if l.CPUs > 0 {
		env = append(env, fmt.Sprint("GOMAXPROCS=", math.Ceil(l.CPUs)))
	}
	for _, name := range slices.Sorted(maps.Keys(l.Env)) {
		env = append(env, name+"="+s.expand(l.Env[name]))
	}
	l.env = append(env, l.env...)
	if err := s.writeFiles(l.Files); err != nil {
		return err
	}
	if err := s.runCommands(s.alive, l, "setup", l.Setup...); err != nil {
		return err
	}
	p, err := s.spawn(l)
	if err != nil {
		return err
	}
	ready := func(ctx context.Context) error { return s.checkReady(ctx, l) }
	if err := p.Await(s.alive, cmp.Or(l.ReadyTimeout.Duration, readyTimeout), ready); err != nil {
		return err
	}
	err = s.runCommands(s.alive, l, "seed", l.Seed...)
	if failure, failed := errors.AsType[*service.Failure](err); failed && p.Log() != "" {
		failure.Log += "\n\nand that of " + l.name + ":\n" + p.Log()
	}
	return err
}

// runCommands runs some of a server's commands in order, until one fails.
func (s *stack) runCommands(ctx context.Context, l launch, purpose string, commands ...[]string) error {
	for _, words := range commands {
		words = s.expandAll(words)
		if s.err != nil {
			return s.err
		}
		spec := service.Spec{
			Name:   fmt.Sprintf("the %s command of %s, %s,", purpose, l.name, filepath.Base(words[0])),
			Server: l.name, Words: words, Dir: l.dir, Env: l.env, LogFile: filepath.Join(s.dir, "command.log"),
		}
		if err := s.job.runtime.Run(ctx, spec, commandTimeout); err != nil {
			return err
		}
	}
	return nil
}

func (s *stack) spawn(l launch) (*service.Process, error) {
	spec := service.Spec{
		Name: l.name, Server: l.name, Words: s.expandAll(l.words), Dir: l.dir, Env: l.env,
		Limits:  cgroup.Limits{CPUs: l.CPUs, Memory: l.Memory.Bytes},
		LogFile: filepath.Join(s.dir, strings.TrimPrefix(l.name, "the ")+".log"),
	}
	if s.err != nil {
		return nil, s.err
	}
	if l.probe != nil {
		spec.Env = append(slices.Clip(l.env), "TARE_PROBE="+l.probe.listener.Addr().String())
	}
	p, err := s.job.runtime.Start(spec)
	if err != nil {
		return nil, err
	}
	s.servers = append(s.servers, p)
	go func() {
		<-p.Done()
		s.end()
	}()
	return p, nil
}

// checkReady returns nil if a server is ready, or else the first sign that it is not.
func (s *stack) checkReady(ctx context.Context, l launch) (err error) {
	if l.probe != nil && !l.probe.connect() {
		return errors.New("its packages were still being initialised")
	}
	address := s.address(l.Ready)
	if hostPort, ok := strings.CutPrefix(address, "tcp://"); ok {
		err = service.Listening(ctx, hostPort)
	} else if l.Ready != "" {
		err = service.Answering(ctx, s.client, address, l.ReadyText)
	}
	if err == nil && len(l.ReadyRun) > 0 {
		err = s.runCommands(ctx, l, "ready-run", l.ReadyRun)
	}
	if failure, ok := errors.AsType[*service.Failure](err); ok {
		failure.Log = "" // this is quoted within the server's own failure
	}
	return err
}

// address expands a URL, or a path on the service.
func (s *stack) address(text string) string {
	text = s.expand(text)
	if strings.Contains(text, "://") {
		return text
	}
	return strings.TrimSuffix(s.values["url"], "/") + "/" + strings.TrimPrefix(text, "/")
}

// died returns the failure of the first server that has ended, if any has.
func (s *stack) died(when string) error {
	for _, server := range s.servers {
		if err := server.Died(when); err != nil {
			return err
		}
	}
	return nil
}

func (s *stack) stop() {
	s.end()
	for _, server := range slices.Backward(s.servers) {
		server.Stop()
	}
	_ = os.RemoveAll(s.dir) // the scratch folder goes in the end anyway
}
