package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// ReadyTimeout is the default of that of a Plan.
const ReadyTimeout = time.Minute

// CommandTimeout bounds a command that sets a server up, seeds it or loads it.
const CommandTimeout = 10 * time.Minute

// A Stack is servers that were started in order, and are stopped together.
type Stack struct {
	*Scope
	Client  *http.Client // asks whether they are ready
	Servers []*Process

	// Alive ends when any of them does.
	Alive context.Context
	end   context.CancelFunc
}

// NewStack returns an empty stack, with a new folder within dir and some placeholders given.
// It shares the named ports and folders of outer, if that is not nil.
func (r *Runtime) NewStack(ctx context.Context, outer *Scope, dir string, values map[string]string) (*Stack, error) {
	dir, err := os.MkdirTemp(dir, "start")
	if err != nil {
		return nil, err
	}
	if outer == nil {
		r.unconfined = nil
	}
	s := &Stack{Scope: &Scope{runtime: r, outer: outer, Dir: dir, Values: values}, Client: Client(false)}
	s.Alive, s.end = context.WithCancel(ctx)
	return s, nil
}

// Start writes a server's files, runs its set-up, starts it, waits for it and seeds it.
// Its commands run on the host, wherever it does.
func (s *Stack) Start(plan Plan) error {
	p, err := s.launch(plan)
	if err == nil {
		s.claimPorts(plan, p)
		err = s.await(plan, p)
	}
	if err != nil {
		s.explainTakenPort(plan, p, err)
		return err
	}
	err = s.runCommands(s.Alive, plan, "seed", plan.Seed...)
	if failure, failed := errors.AsType[*Failure](err); failed && p.Log() != "" {
		failure.Log += "\n\nand that of " + plan.Name + ":\n" + p.Log()
	}
	return err
}

// launch writes a server's files, runs its set-up and starts it.
func (s *Stack) launch(plan Plan) (_ *Process, err error) {
	var v *view
	expand := s.Expand
	if plan.Image != "" || plan.Container {
		if v, err = s.newView(plan); err != nil {
			return nil, err
		}
		expand = v.expand
	}
	if err := s.writeFiles(plan.Files, expand); err != nil {
		return nil, err
	}
	if err := s.runCommands(s.Alive, plan, "setup", plan.Setup...); err != nil {
		return nil, err
	}
	if v != nil {
		return s.spawnContainer(plan, v)
	}
	return s.spawn(plan)
}

// environment returns the variables that a plan adds, for a process that reads texts as expand gives them.
func (s *Stack) environment(plan Plan, expand func(string) string) []string {
	env := slices.Clone(s.runtime.Env)
	if plan.Limits.CPUs > 0 {
		env = append(env, fmt.Sprint("GOMAXPROCS=", math.Ceil(plan.Limits.CPUs)))
	}
	for _, name := range slices.Sorted(maps.Keys(plan.Env)) {
		env = append(env, name+"="+expand(plan.Env[name]))
	}
	return append(env, plan.Override...)
}

func (s *Stack) await(plan Plan, p *Process) error {
	ctx, giveUp := context.WithCancelCause(s.Alive)
	defer giveUp(nil)
	return p.Await(ctx, cmp.Or(plan.ReadyTimeout, ReadyTimeout), func(ctx context.Context) error {
		err := s.checkReady(ctx, plan, p)
		// The database of an image may listen so for a while, as it sets itself up.
		if errors.Is(err, errOwnLoopback) && plan.Container {
			giveUp(fmt.Errorf("%s %w", plan.Name, err))
		}
		return err
	})
}

// runCommands runs some of a server's commands in order, until one fails.
func (s *Stack) runCommands(ctx context.Context, plan Plan, purpose string, commands ...[]string) error {
	for _, words := range commands {
		words = s.ExpandAll(words)
		env := s.environment(plan, s.Expand)
		if s.Err != nil {
			return s.Err
		}
		spec := Spec{
			Name:   fmt.Sprintf("the %s command of %s, %s,", purpose, plan.Name, filepath.Base(words[0])),
			Server: plan.Name, Words: words, Dir: plan.Dir, Env: env, LogFile: filepath.Join(s.Dir, "command.log"),
		}
		if err := s.runtime.Run(ctx, spec, CommandTimeout); err != nil {
			return err
		}
	}
	return nil
}

func (s *Stack) spawn(plan Plan) (*Process, error) {
	spec := Spec{
		Name: plan.Name, Server: plan.Name, Words: s.ExpandAll(plan.Run), Dir: plan.Dir, Env: s.environment(plan, s.Expand),
		Limits: plan.Limits, LogFile: s.logFile(plan),
	}
	if s.Err != nil {
		return nil, s.Err
	}
	if plan.Probe != nil {
		spec.Env = append(spec.Env, "TARE_PROBE="+plan.Probe.Address())
	}
	p, err := s.runtime.Start(spec)
	if err != nil {
		return nil, err
	}
	s.adopt(p)
	return p, nil
}

func (s *Stack) logFile(plan Plan) string {
	return filepath.Join(s.Dir, strings.TrimPrefix(plan.Name, "the ")+".log")
}

// adopt makes p one of the servers.
func (s *Stack) adopt(p *Process) {
	s.Servers = append(s.Servers, p)
	go func() {
		<-p.Done()
		s.end()
	}()
}

// checkReady returns nil if a server is ready, or else the first sign that it is not.
func (s *Stack) checkReady(ctx context.Context, plan Plan, p *Process) (err error) {
	if plan.Probe != nil && p.box != nil {
		err = p.box.probe.join(ctx, plan.Probe)
	}
	if err != nil || plan.Probe != nil && !plan.Probe.Connected() {
		return errors.New("its packages were still being initialised")
	}
	if err := s.checkPublished(ctx, plan); err != nil {
		return err
	}
	address := s.Address(plan.Ready)
	if hostPort, ok := strings.CutPrefix(address, "tcp://"); ok {
		err = Listening(ctx, hostPort)
	} else if plan.Ready != "" {
		err = Answering(ctx, s.Client, address, plan.ReadyText)
	}
	if err == nil && len(plan.ReadyRun) > 0 {
		err = s.runCommands(ctx, plan, "ready-run", plan.ReadyRun)
	}
	if failure, ok := errors.AsType[*Failure](err); ok {
		failure.Log = "" // this is quoted within the server's own failure
	}
	return err
}

// Address expands a URL, or a path on the service.
func (s *Stack) Address(text string) string {
	text = s.Expand(text)
	if strings.Contains(text, "://") {
		return text
	}
	return strings.TrimSuffix(s.Values["url"], "/") + "/" + strings.TrimPrefix(text, "/")
}

// Died returns the failure of the first server that has ended, if any has.
func (s *Stack) Died(when string) error {
	for _, server := range s.Servers {
		if err := server.Died(when); err != nil {
			return err
		}
	}
	return nil
}

// Stop kills the servers, the last first, and removes their folders. Several stacks may stop at once.
func (s *Stack) Stop() {
	s.end()
	for _, server := range slices.Backward(s.Servers) {
		server.Stop()
	}
	s.runtime.stopping.Lock()
	maps.DeleteFunc(s.runtime.owners, func(_ int, owner *Process) bool { return slices.Contains(s.Servers, owner) })
	s.runtime.stopping.Unlock()
	if os.RemoveAll(s.Dir) != nil {
		s.disownFolders()
		_ = os.RemoveAll(s.Dir) // the folder above it goes in the end anyway
	}
}

// List writes the addresses, folders and logs of a stack that has any servers.
func (s *Stack) List(w io.Writer, owner string) {
	if len(s.Servers) == 0 {
		return
	}
	if url := s.Values["url"]; url != "" {
		fmt.Fprintf(w, "%s\turl\t%s\n", owner, url)
	}
	for _, key := range slices.Sorted(maps.Keys(s.Values)) {
		if strings.HasPrefix(key, "port.") {
			fmt.Fprintf(w, "%s\t%s\t127.0.0.1:%s\n", owner, key, s.Values[key])
		} else if strings.HasPrefix(key, "dir") {
			fmt.Fprintf(w, "%s\t%s\t%s\n", owner, key, s.Values[key])
		}
	}
	for _, server := range s.Servers {
		fmt.Fprintf(w, "%s\tlog\t%s\n", owner, server.LogFile)
		if server.box != nil {
			fmt.Fprintf(w, "%s\tcontainer\t%.12s (%s)\n", owner, server.box.ID, server.Name)
		}
	}
}

// DiedJustNow is Died after an error that a death might explain. A process closes its connections a moment before its end is known.
func (s *Stack) DiedJustNow(when string) error {
	select {
	case <-s.Alive.Done():
	case <-time.After(time.Second):
	}
	return s.Died(when)
}
