package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/sys/awake"
	"github.com/tare/tare/internal/sys/lock"
	"github.com/tare/tare/internal/sys/perflock"
	"github.com/tare/tare/internal/sys/proc"
	"github.com/tare/tare/internal/sys/tune"
)

func lockCommand() command {
	return command{
		name:    "lock",
		usage:   "[flags] command... | -list | -daemon | -restore",
		summary: "reserve and steady the machine while a command runs, as perflock does",
		help: `Lock waits its turn, runs a command, and exits as that did. Turns are first come,
first served, among all users, and need no daemon. Tare's measuring commands take
the same lock, and all of them queue with a perflock daemon if one is running.

As root, or through a daemon that root started, it also pins the frequency and
changes the settings that the flags ask for. They are put back when the command
ends or, after a crash, by the next run.

Examples:

  tare lock go test -bench .           have the machine to yourself
  tare lock -shared go build ./...     keep a noisy job away from benchmarks
  tare lock -list                      who has it, and who is waiting
  tare lock -no-turbo -no-smt tare ab  steady it further
  sudo tare lock -daemon               let all users change the settings
`,
		wraps: true,
		setUp: func(flags *flag.FlagSet) action {
			l := &lockFlags{place: lock.Here()}
			l.declare(flags)
			return l.run
		},
	}
}

type lockFlags struct {
	place    lock.Place
	settings tune.Settings
	timeout  time.Duration

	shared, list, daemon, restore bool
}

func (l *lockFlags) declare(flags *flag.FlagSet) {
	flags.BoolVar(&l.shared, "shared", false, "overlap other shared holders, and change no settings")
	flags.Func("timeout", "give up after waiting for `duration` (default no limit)", durationTo(&l.timeout))
	flags.StringVar(&l.place.Socket, "socket", l.place.Socket, "the `path` at which the daemon listens (default /var/run/perflock.socket)")

	flags.Func("governor", "pin the frequency at `percent` of its range, or none (default 90%)", func(text string) (err error) {
		l.settings.Pin, l.settings.Percent = text != "none", 0
		if !l.settings.Pin {
			return nil
		}
		if l.settings.Percent, err = strconv.Atoi(strings.TrimSuffix(text, "%")); err != nil || l.settings.Check() != nil {
			return errors.New("write none, or a whole percentage from 0% to 100%")
		}
		return nil
	})
	flags.BoolVar(&l.settings.NoTurbo, "no-turbo", false, "turn off frequencies above the base")
	flags.BoolVar(&l.settings.NoSMT, "no-smt", false, "take all but one thread of each core offline")
	flags.BoolVar(&l.settings.NoASLR, "no-aslr", false, "turn off address randomisation")
	flags.Func("cores", "keep the cores in `list`, such as 2-3,6, for the command alone", func(text string) error {
		l.settings.Cores = text
		if text == "" || l.settings.Check() != nil {
			return errors.New("write the numbers of cores, such as 3 or 2-3,6")
		}
		return nil
	})

	flags.BoolVar(&l.list, "list", false, "print the holders and the waiters")
	flags.BoolVar(&l.daemon, "daemon", false, "change settings for other users, and serve perflock's clients")
	flags.BoolVar(&l.restore, "restore", false, "put back the settings that a crashed run left")
}

func (l *lockFlags) run(ctx context.Context, c *call) error {
	if l.place.Socket == "" {
		return errors.New("-socket is empty; give the path of the daemon's socket")
	}
	switch {
	case l.list:
		return lockAlone(ctx, c, "list", l.print)
	case l.daemon:
		return lockAlone(ctx, c, "daemon", l.serve)
	case l.restore:
		return lockAlone(ctx, c, "restore", l.recover)
	case len(c.args) == 0:
		return errors.New("lock needs a command to run, or -list, -daemon or -restore\ntare help lock has examples")
	}
	return l.wrap(ctx, c)
}

// lockAlone runs a mode that takes no command, and none of the flags for one.
func lockAlone(ctx context.Context, c *call, mode string, run action) error {
	if len(c.args) > 0 {
		return fmt.Errorf("-%s takes no command", mode)
	}
	// An alias for perflock may well hold the last two, and perflock ignores them.
	allowed := []string{mode, "socket", "shared", "governor"}
	for _, name := range flagNames(c.flags) {
		if c.given(name) && !slices.Contains(allowed, name) {
			return fmt.Errorf("-%s does not go with -%s; leave one out", name, mode)
		}
	}
	return run(ctx, c)
}

func (l *lockFlags) print(ctx context.Context, c *call) error {
	holders, err := l.place.List(ctx)
	if err == nil {
		_, err = fmt.Fprint(c.stdout, lockLines(holders))
	}
	return err
}

func lockLines(holders []lock.Holder) string {
	var text strings.Builder
	for _, h := range holders {
		text.WriteString(h.Line() + "\n")
	}
	return text.String()
}

func (l *lockFlags) serve(ctx context.Context, c *call) error {
	if !signal.Ignored(syscall.SIGHUP) {
		var stop context.CancelFunc
		ctx, stop = signal.NotifyContext(ctx, syscall.SIGHUP)
		defer stop()
	}
	signal.Ignore(syscall.SIGPIPE) // the loss of its log must not end it
	if err := l.place.Serve(ctx, func(line string) { c.stderr.Say("tare: " + line) }); err != nil {
		return err
	}
	return exitStatus(exitDone) // a signal is the usual way to stop a daemon
}

func (l *lockFlags) recover(_ context.Context, c *call) error {
	found, err := l.place.Machine().Recover()
	switch {
	case errors.Is(err, tune.ErrInUse):
		return fmt.Errorf("%w, and will restore them itself; tare lock -list names it", err)
	case err != nil:
		return err
	case found:
		_, err = fmt.Fprintln(c.stdout, "restored the settings that a crashed run had left")
	default:
		_, err = fmt.Fprintln(c.stdout, "nothing to restore")
	}
	return err
}

func (l *lockFlags) wrap(ctx context.Context, c *call) error {
	if l.shared {
		l.settings.Pin, l.settings.Percent = false, 0
		if l.settings != (tune.Settings{}) {
			return errors.New("a shared hold changes no settings; leave out -shared, or the settings")
		}
	}
	// A slip in the name should not cost a wait.
	cmd := exec.Command(c.args[0], c.args[1:]...)
	if _, err := exec.LookPath(c.args[0]); err != nil {
		return fmt.Errorf("cannot run %s: %w; check its name, and PATH", c.args[0], errors.Unwrap(err))
	}
	hold, err := l.take(ctx, c)
	if err != nil {
		return err
	}
	// From here on no signal may end tare before the settings are back.
	wrapper := proc.Wrap()
	defer wrapper.Close()
	defer func() {
		if err := hold.Release(); err != nil {
			c.stderr.Say("tare: " + err.Error())
		}
	}()
	if err := l.steady(ctx, c, hold); err != nil {
		return err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, c.stdout, c.stderr.w
	cmd.Env = append(os.Environ(), hold.Env())
	status, err := wrapper.Run(cmd)
	if err != nil {
		return fmt.Errorf("cannot run %s: %w", c.args[0], err)
	}
	return exitStatus(status)
}

func (l *lockFlags) take(ctx context.Context, c *call) (*lock.Hold, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	// Every user can read the ticket.
	c.secrets.AddWords(c.args)
	return l.place.Take(ctx, lock.Request{
		Command: perflock.Quote(c.secrets.Words(c.args)), Shared: l.shared, Wraps: true,
		Waiting: func(ahead []lock.Holder) {
			fmt.Fprint(c.stderr.w, "Waiting for lock...\n"+lockLines(ahead))
			// Only a wait counts, so that any timeout is enough for a lock that is free.
			if l.timeout > 0 {
				limited, stop := awake.WithTimeout(ctx, l.timeout)
				context.AfterFunc(limited, func() {
					defer stop()
					cancel(fmt.Errorf("timed out after %v; tare lock -list shows who has it", l.timeout))
				})
			}
		},
	})
}

// steady applies the settings, and tells the user what they could not have known.
func (l *lockFlags) steady(ctx context.Context, c *call, hold *lock.Hold) error {
	switch {
	case hold.Recovered:
		c.stderr.Say("tare: restored the settings that a crashed run had left")
	case hold.Unrecovered != nil:
		c.stderr.Say("tare: a crashed run's settings are still in force: " + hold.Unrecovered.Error())
	}
	if c.given("socket") && !hold.Daemon() && !hold.Inherited {
		c.stderr.Warn(result.Diagnostic{Message: "no daemon answers at " + l.place.Socket + ", so only tare's own queue was joined", Remedy: "start one, or leave out -socket"})
	}
	if !l.shared && !c.given("governor") && (!l.place.Private || hold.Daemon()) {
		l.settings.Pin, l.settings.Percent = true, 90
	}
	misses, err := hold.Tune(context.WithoutCancel(ctx), l.settings)
	for _, m := range misses {
		if m.Setting != tune.Frequency || !m.Unavailable || c.given("governor") {
			c.stderr.Warn(result.Diagnostic{Message: lockFlagFor(m.Setting) + " not applied: " + m.Reason, Remedy: m.Remedy})
		}
	}
	return errors.Join(err, ctx.Err())
}

func lockFlagFor(setting string) string {
	return map[string]string{
		tune.Frequency: "-governor", tune.Turbo: "-no-turbo", tune.SMT: "-no-smt", tune.ASLR: "-no-aslr", tune.Cores: "-cores",
	}[setting]
}
