package macro

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/tare/tare/internal/config"
	"github.com/tare/tare/internal/subject/service"
	"github.com/tare/tare/internal/sys/fspath"
	"github.com/tare/tare/internal/workspace"
)

// newStack returns an empty stack whose placeholders name one side's service, in a layout.
func (t *trial) newStack(ctx context.Context, outer *service.Scope, side, layout int) (*service.Stack, error) {
	values := map[string]string{"root": t.dir, "source": t.workspace.Folder(t.workspace.Sides[side], t.dir)}
	if t.main != nil {
		binary, err := t.workspace.Relink(ctx, t.main.Parts[side], layout)
		if err != nil {
			return nil, err
		}
		values["binary"] = forHost(t.main.Parts[side], binary)
	}
	s, err := t.runtime.NewStack(ctx, outer, t.workspace.Scratch, values)
	if err != nil {
		return nil, err
	}
	s.Client = service.Client(t.Load.Insecure)
	return s, nil
}

// startProcesses starts those that are wanted, in the folder of tare.toml.
func (t *trial) startProcesses(s *service.Stack, wanted func(config.Process) bool) error {
	for _, p := range t.Processes {
		if !wanted(p) {
			continue
		}
		plan := p.Plan(p.Name, p.Run, t.root)
		plan.Image, plan.Foreign = p.Image, t.foreignPorts(p.Name, p.Shared)
		if err := s.Start(plan); err != nil {
			return err
		}
	}
	return nil
}

// foreignPorts returns texts that name the ports which the scenario gives to others than one server.
func (t *trial) foreignPorts(name string, shared bool) (texts []string) {
	if name != serviceName {
		texts = append(texts, cmp.Or(t.URL, defaultURL))
	}
	for _, p := range t.Processes {
		if p.Name == name {
			continue
		}
		texts = append(texts, "{{port."+p.Name+"}}", p.Ready)
		for port := range p.Ports {
			texts = append(texts, "{{port."+port+"}}")
		}
	}
	if shared {
		// The shared processes have a {{port}} of their own.
		for i, text := range texts {
			texts[i] = strings.ReplaceAll(text, "{{port}}", "")
		}
	}
	return texts
}

// startService starts a side's service, once its {{url}} is known to be at address.
func (in *instance) startService(address string) error {
	t := in.trial
	binary, err := t.workspace.Relink(in.Alive, t.main.Parts[in.side], in.layout)
	if err != nil {
		return err
	}
	plan := t.Plan(serviceName, slices.Concat([]string{binary}, t.Args, t.job.Args), in.Values["source"])
	plan.Container, plan.Foreign = t.Container, t.foreignPorts(serviceName, false)
	switch {
	case plan.Ready == "" && plan.ReadyText != "":
		plan.Ready = "/"
	case plan.Ready == "":
		plan.Ready = "tcp://" + address
	}
	return in.startMeasured(plan)
}

// startMeasured starts a server that was built from the side, with its probe.
func (in *instance) startMeasured(plan service.Plan) error {
	probe, err := newProbe(in.Alive)
	if err != nil {
		return err
	}
	probe.contained = plan.Container
	plan.Tree = in.trial.workspace.Sides[in.side].RepositoryCopy()
	plan.Override, plan.Probe = in.trial.workspace.Sides[in.side].Env, probe
	if err := in.Start(plan); err != nil {
		return err
	}
	in.services = append(in.services, measured{Process: in.Servers[len(in.Servers)-1], probe: probe})
	return nil
}

// prepare pulls the images of a scenario, and builds its service.
func (j *job) prepare(ctx context.Context, s config.Scenario) (*workspace.Suite, error) {
	for i, p := range s.Processes {
		if p.Image == "" {
			continue
		}
		image := j.runtime.Rehearsal(make(map[string]string)).Expand(p.Image)
		if err := j.pull(ctx, image); err != nil {
			return nil, fmt.Errorf("%s: %w", s.Place("process", strconv.Itoa(i), "image"), err)
		}
	}
	return j.build(ctx, s.Package, j.root, s.Container)
}

// pull fetches an image unless the engine has it, and shows how that goes.
func (j *job) pull(ctx context.Context, image string) error {
	j.runtime.Progress = func(line string) { j.Environment.Progress.Say(j.runtime.Scrub(line)) }
	return j.runtime.Pull(ctx, image)
}

// build builds a main package, named from a folder of the user's, with the probe. If it is to run in
// a container, it is built for the engine's platform, and again for commands if the host cannot run that.
func (j *job) build(ctx context.Context, pkg, dir string, container bool) (*workspace.Suite, error) {
	forHost := workspace.Service{Package: pkg, Dir: dir, Extra: probeSource()}
	if !container {
		return j.workspace.BuildService(ctx, forHost)
	}
	env, err := j.runtime.BuildEnv(ctx)
	if err != nil {
		return nil, err
	}
	forEngine := forHost
	forEngine.Env = env
	suite, err := j.workspace.BuildService(ctx, forEngine)
	if err != nil {
		return nil, fmt.Errorf("for a container, with %s, %w", strings.Join(env, " "), err)
	}
	if slices.Contains(env, "GOOS="+runtime.GOOS) && slices.Contains(env, "GOARCH="+runtime.GOARCH) {
		return suite, nil
	}
	native, err := j.workspace.BuildService(ctx, forHost)
	if _, failed := errors.AsType[*workspace.BuildError](err); failed {
		// Code that only builds for Linux still runs in its container.
		return suite, nil
	} else if err != nil {
		return nil, err
	}
	for side, part := range suite.Parts {
		if part != nil && native.Parts[side] != nil {
			err = cmp.Or(err, os.Rename(native.Parts[side].Binary.Path, hostBuild(part)))
		}
	}
	return suite, err
}

// forHost returns a part's program as commands run it: the given one, unless that is for another platform.
func forHost(part *workspace.Part, binary string) string {
	if native := hostBuild(part); fspath.IsFile(native) {
		return native
	}
	return binary
}

// hostBuild returns where build puts the host's program, if the part's own is for another platform.
func hostBuild(part *workspace.Part) string {
	path := part.Binary.Path + "-host"
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	return path
}
