// Package lock is tare lock: it runs a command while it holds the machine, and steadies that.
package lock

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/tare/tare/internal/command"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/sys/awake"
	"github.com/tare/tare/internal/sys/lock"
	"github.com/tare/tare/internal/sys/perflock"
	"github.com/tare/tare/internal/sys/proc"
	"github.com/tare/tare/internal/sys/settings"
)

// Command returns tare lock.
func Command() command.Command {
	return command.Command{
		Name:    "lock",
		Usage:   "[flags] command... | -list | -daemon | -restore",
		Summary: "reserve and steady the machine while a command runs, as perflock does",
		Help: `Lock waits its turn, runs a command, and exits as that did. Turns are first come,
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
		Wraps:   true,
		Declare: declare,
	}
}

// defaultPercent is perflock's: far enough below the top of the range that heat does not slow the processor.
const defaultPercent = 90

type options struct {
	place    lock.Place
	settings settings.Request
	timeout  time.Duration

	shared, list, daemon, restore bool
}

func declare(flags *command.Flags) command.Action {
	l := &options{place: lock.Here()}
	flags.BoolVar(&l.shared, "shared", false, "overlap other shared holders, and change no settings")
	flags.Func("timeout", "give up after waiting for `duration` (default no limit)", command.DurationTo(&l.timeout))
	flags.StringVar(&l.place.Socket, "socket", l.place.Socket,
		"the `path` at which the daemon listens (default /var/run/perflock.socket)")

	flags.Func("governor", "pin the frequency at `percent` of its range, or none (default 90%)", func(text string) (err error) {
		l.settings.Pin, l.settings.Percent = text != "none", 0
		if !l.settings.Pin {
			return nil
		}
		l.settings.Percent, err = strconv.Atoi(strings.TrimSuffix(text, "%"))
		if err != nil || l.settings.Check() != nil {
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
	return l.run
}

func (l *options) run(ctx context.Context, c *command.Call) error {
	if l.place.Socket == "" {
		return errors.New("-socket is empty; give the path of the daemon's socket")
	}
	switch {
	case l.list:
		return alone(ctx, c, "list", l.print)
	case l.daemon:
		return alone(ctx, c, "daemon", l.serve)
	case l.restore:
		return alone(ctx, c, "restore", l.recover)
	case len(c.Args) == 0:
		return errors.New("lock needs a command to run, or -list, -daemon or -restore\ntare help lock has examples")
	}
	return l.wrap(ctx, c)
}

// alone runs a mode that takes no command, and none of the flags for one.
func alone(ctx context.Context, c *command.Call, mode string, run command.Action) error {
	if len(c.Args) > 0 {
		return fmt.Errorf("-%s takes no command", mode)
	}
	// An alias for perflock may well hold the last two, and perflock ignores them.
	if name := c.TypedOtherThan(mode, "socket", "shared", "governor"); name != "" {
		return fmt.Errorf("-%s does not go with -%s; leave one out", name, mode)
	}
	return run(ctx, c)
}

func (l *options) print(ctx context.Context, c *command.Call) error {
	holders, err := l.place.List(ctx)
	if err == nil {
		_, err = fmt.Fprint(c.Stdout, lines(holders))
	}
	return err
}

func lines(holders []lock.Holder) string {
	var text strings.Builder
	for _, h := range holders {
		text.WriteString(h.Line() + "\n")
	}
	return text.String()
}

func (l *options) serve(ctx context.Context, c *command.Call) error {
	if !signal.Ignored(syscall.SIGHUP) {
		var stop context.CancelFunc
		ctx, stop = signal.NotifyContext(ctx, syscall.SIGHUP)
		defer stop()
	}
	signal.Ignore(syscall.SIGPIPE) // the loss of its log must not end it
	if err := l.place.Serve(ctx, func(line string) { c.Say("tare: " + line) }); err != nil {
		return err
	}
	return command.ExitStatus(0) // a signal is the usual way to stop a daemon
}

func (l *options) recover(_ context.Context, c *command.Call) error {
	found, err := l.place.Machine().Recover()
	switch {
	case errors.Is(err, settings.ErrInUse):
		return fmt.Errorf("%w, and will restore them itself; tare lock -list names it", err)
	case err != nil:
		return err
	case found:
		_, err = fmt.Fprintln(c.Stdout, "restored the settings that a crashed run had left")
	default:
		_, err = fmt.Fprintln(c.Stdout, "nothing to restore")
	}
	return err
}

func (l *options) wrap(ctx context.Context, c *command.Call) error {
	if l.shared {
		l.settings.Pin, l.settings.Percent = false, 0
		if l.settings != (settings.Request{}) {
			return errors.New("a shared hold changes no settings; leave out -shared, or the settings")
		}
	}
	// A slip in the name should not cost a wait.
	cmd := exec.Command(c.Args[0], c.Args[1:]...)
	if _, err := exec.LookPath(c.Args[0]); err != nil {
		return fmt.Errorf("cannot run %s: %w; check its name, and PATH", c.Args[0], errors.Unwrap(err))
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
			c.Complain(err.Error())
		}
	}()
	if err := l.steady(ctx, c, hold); err != nil {
		return err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, c.Stdout, c.Stderr
	cmd.Env = append(os.Environ(), hold.Env())
	status, err := wrapper.Run(cmd)
	if err != nil {
		return fmt.Errorf("cannot run %s: %w", c.Args[0], err)
	}
	return command.ExitStatus(status)
}

func (l *options) take(ctx context.Context, c *command.Call) (*lock.Hold, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	// Every user can read the ticket.
	c.Secrets.AddWords(c.Args)
	return l.place.Take(ctx, lock.Request{
		Command: perflock.Quote(c.Secrets.Words(c.Args)), Shared: l.shared, Wraps: true,
		Waiting: func(ahead []lock.Holder) {
			fmt.Fprint(c.Stderr, "Waiting for lock...\n"+lines(ahead))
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
func (l *options) steady(ctx context.Context, c *command.Call, hold *lock.Hold) error {
	switch {
	case hold.Recovered:
		c.Say("tare: restored the settings that a crashed run had left")
	case hold.Unrecovered != nil:
		c.Say("tare: a crashed run's settings are still in force: " + hold.Unrecovered.Error())
	}
	if c.Given("socket") && !hold.Daemon() && !hold.Inherited {
		c.Warn(result.Diagnostic{
			Code:    "no-daemon",
			Message: "no daemon answers at " + l.place.Socket + ", so only tare's own queue was joined",
			Remedy:  "start one, or leave out -socket",
		})
	}
	if !l.shared && !c.Given("governor") && (!l.place.Private || hold.Daemon()) {
		l.settings.Pin, l.settings.Percent = true, defaultPercent
	}
	misses, err := hold.Tune(context.WithoutCancel(ctx), l.settings)
	for _, m := range misses {
		if m.Setting != settings.Frequency || !m.Unavailable || c.Given("governor") {
			message := flagFor(m.Setting) + " not applied: " + m.Reason
			c.Warn(result.Diagnostic{Code: "setting-not-applied", Message: message, Remedy: m.Remedy})
		}
	}
	return errors.Join(err, ctx.Err())
}

func flagFor(setting string) string {
	return map[string]string{
		settings.Frequency: "-governor", settings.Turbo: "-no-turbo", settings.SMT: "-no-smt",
		settings.ASLR: "-no-aslr", settings.Cores: "-cores",
	}[setting]
}
