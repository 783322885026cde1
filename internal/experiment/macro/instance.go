package macro

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"time"

	"github.com/tare/tare/internal/config"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/subject/service"
	"github.com/tare/tare/internal/sys/awake"
)

const serviceName = "the service"

// An instance is one start of one side's service, with the processes that are its own.
type instance struct {
	*stack
	trial   *trial
	side    int
	service *service.Process
	probe   *probe
}

func (t *trial) start(side, layout int) (*instance, error) {
	stack, err := t.newStack(t.shared.alive, t.shared.scope, side, layout)
	if err != nil {
		return nil, err
	}
	in := &instance{stack: stack, trial: t, side: side}
	if in.probe, err = newProbe(stack.alive); err != nil {
		in.stop()
		return nil, err
	}
	if err = in.bringUp(); err != nil {
		err = in.blame(err, "as it started")
		in.stop()
		return nil, err
	}
	return in, nil
}

func (in *instance) bringUp() error {
	t := in.trial
	in.values["url"] = in.expand(cmp.Or(t.URL, defaultURL))
	u, err := url.Parse(in.values["url"])
	if err = cmp.Or(in.err, err); err != nil {
		return err
	}
	address := net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme]))
	if t.fixedAddress() {
		soon, cancel := awake.WithTimeout(in.alive, time.Second)
		defer cancel()
		if service.Listening(soon, address) == nil {
			return fmt.Errorf("something already listens on %s, and would get the load; stop it, or let the service listen on {{port}}", address)
		}
	}
	if err := in.startProcesses(t.Processes, func(p config.Process) bool { return !p.Shared && !p.After }); err != nil {
		return err
	}

	l := launch{
		Supervision: t.Supervision, name: serviceName, words: slices.Concat([]string{"{{binary}}"}, t.Args, t.job.Args),
		dir: in.values["source"], env: t.Run.Sides[in.side].Env, probe: in.probe,
	}
	switch {
	case l.Ready == "" && l.ReadyText != "":
		l.Ready = "/"
	case l.Ready == "":
		l.Ready = "tcp://" + address
	}
	if err := in.start(l); err != nil {
		return err
	}
	in.service = in.servers[len(in.servers)-1]
	return in.startProcesses(t.Processes, func(p config.Process) bool { return p.After })
}

// blame returns the true cause of an error, which is often that a server died. If that is the
// side's own doing, it is a *result.Outcome; any other error ends the run.
func (in *instance) blame(err error, when string) error {
	if err == nil {
		return nil
	}
	failure, failed := errors.AsType[*service.Failure](err)
	if !failed || !failure.Ended {
		// A process closes its connections a moment before its end is known.
		select {
		case <-in.alive.Done():
		case <-time.After(time.Second):
		}
		err = cmp.Or(in.died(when), err)
	}
	// After an interrupt, or the death of a shared process, no side is at fault.
	if shared := in.trial.shared; shared.alive.Err() != nil {
		return cmp.Or(shared.died(when), context.Cause(shared.alive))
	}
	if errors.Is(err, errSilent) {
		err = in.service.Failure(errSilent.Error() + " " + when)
	}
	failure, failed = errors.AsType[*service.Failure](err)
	if !failed || failure.Server != serviceName {
		return err
	}
	outcome := &result.Outcome{State: result.Hung, Reason: failure.Name + " " + failure.Reason}
	outcome.Output = in.job.workspace.Sides[in.side].OwnPaths(failure.Log)
	if failure.Ended {
		outcome.State = result.Failed
	}
	return outcome
}
