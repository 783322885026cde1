package macro

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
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
	scope, err := t.newScope(outer)
	if err != nil {
		return nil, err
	}
	scope.values["binary"], scope.values["source"] = binary, t.workspace.Folder(t.workspace.Sides[side], t.root)
	s := &stack{scope: scope, client: service.Client(t.Load.Insecure)}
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
	own   []string // for the server alone
	first service.Check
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
	env = append(env, l.env...)
	command := func(ctx context.Context, purpose string, words []string) error {
		spec := service.Spec{
			Name:   fmt.Sprintf("the %s command of %s, %s,", purpose, l.name, filepath.Base(s.expand(words[0]))),
			Server: l.name, Words: s.expandAll(words), Dir: l.dir, Env: env, LogFile: filepath.Join(s.dir, "command.log"),
		}
		if s.err != nil {
			return s.err
		}
		return s.job.runtime.Run(ctx, spec, commandTimeout)
	}
	if err := s.writeFiles(l.Files); err != nil {
		return err
	}
	for _, words := range l.Setup {
		if err := command(s.alive, "setup", words); err != nil {
			return err
		}
	}

	p, err := s.spawn(l, env)
	if err != nil {
		return err
	}
	checks := []service.Check{l.first, s.readyCheck(l.Supervision)}
	if len(l.ReadyRun) > 0 {
		checks = append(checks, func(ctx context.Context) error { return withoutLog(command(ctx, "ready-run", l.ReadyRun)) })
	}
	err = p.Await(s.alive, cmp.Or(l.ReadyTimeout.Duration, readyTimeout), func(ctx context.Context) (err error) {
		for _, check := range checks {
			if err == nil && check != nil {
				err = check(ctx)
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, words := range l.Seed {
		if err = command(s.alive, "seed", words); err != nil {
			break
		}
	}
	if failure, failed := errors.AsType[*service.Failure](err); failed && p.Log() != "" {
		failure.Log += "\n\nand that of " + l.name + ":\n" + p.Log()
	}
	return err
}

func withoutLog(err error) error {
	if failure, ok := errors.AsType[*service.Failure](err); ok {
		return &service.Failure{Name: failure.Name, Reason: failure.Reason}
	}
	return err
}

func (s *stack) spawn(l launch, env []string) (*service.Process, error) {
	spec := service.Spec{
		Name: l.name, Server: l.name, Words: s.expandAll(l.words), Dir: l.dir, Env: slices.Concat(env, l.own),
		Limits:  cgroup.Limits{CPUs: l.CPUs, Memory: l.Memory.Bytes},
		LogFile: filepath.Join(s.dir, strings.TrimPrefix(l.name, "the ")+".log"),
	}
	if s.err != nil {
		return nil, s.err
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

func (s *stack) readyCheck(c config.Supervision) service.Check {
	if c.Ready == "" {
		return nil
	}
	address := s.address(c.Ready)
	if hostPort, ok := strings.CutPrefix(address, "tcp://"); ok {
		return service.Listening(hostPort)
	}
	return service.Answering(s.client, address, c.ReadyText)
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
	s.close()
}
