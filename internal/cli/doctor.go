package cli

import (
	"context"
	"errors"
	"flag"
	"time"

	"github.com/tare/tare/internal/command/doctor"
	"github.com/tare/tare/internal/report/doctorreport"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/sys/lock"
)

func doctorCommand() command {
	return command{
		name:    "doctor",
		usage:   "[flags]",
		summary: "say how far this machine can be trusted for benchmarks",
		help: `Doctor checks what can disturb a benchmark, and gives a remedy for each warning.
It then compares a built-in workload with itself, as tare ab would, and says what
size of change can be settled here and in about how long. It needs no Go
toolchain, no repository and no root.

Examples:

  tare doctor                      check and measure
  tare doctor -time 0              only check
  tare lock -no-turbo tare doctor  see what a setting buys
`,
		setUp: func(flags *flag.FlagSet) action {
			opts := doctor.Options{Time: 10 * time.Second, Goal: doctor.Goal{Budget: 10 * time.Second, Tolerance: 0.02}}
			flags.Func("time", "measure noise for `duration`, or not at all for 0 (default 10s)", durationTo(&opts.Time))
			var out output
			out.declare(flags)
			return func(ctx context.Context, c *call) error {
				if len(c.args) > 0 {
					return errors.New("doctor takes no arguments; tare help doctor lists its flags")
				}
				if err := out.check(); err != nil {
					return err
				}
				opts.Status = c.stderr.Status
				opts.Waiting = func(ahead []lock.Holder) {
					c.stderr.Say("waiting for another measurement to finish: " + ahead[0].String())
				}
				r, err := doctor.Run(ctx, opts)
				if err != nil {
					return err
				}
				return out.write(c, rendering{
					document: func() *document.Document { return doctorreport.Document(r) },
					json:     func() any { return doctorreport.JSON(r) },
				})
			}
		},
	}
}
