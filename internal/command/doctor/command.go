package doctor

import (
	"context"
	"errors"
	"time"

	"github.com/tare/tare/internal/command"
	"github.com/tare/tare/internal/report"
)

// Command returns tare doctor.
func Command() command.Command {
	return command.Command{
		Name:    "doctor",
		Usage:   "[flags]",
		Summary: "say how far this machine can be trusted for benchmarks",
		Help: `Doctor checks what can disturb a benchmark, and gives a remedy for each warning.
It then compares a built-in workload with itself, as tare ab would, and says what
size of change can be settled here and in about how long. It needs no Go
toolchain, no repository and no root.

Examples:

  tare doctor                      check and measure
  tare doctor -time 0              only check
  tare lock -no-turbo tare doctor  see what a setting buys
`,
		Declare: declare,
	}
}

func declare(flags *command.Flags) command.Action {
	noiseTime := 10 * time.Second
	flags.Func("time", "measure noise for `duration`, or not at all for 0 (default 10s)", command.DurationTo(&noiseTime))
	flags.DeclareOutput()
	return func(ctx context.Context, c *command.Call) error {
		if len(c.Args) > 0 {
			return errors.New("doctor takes no arguments; tare help doctor lists its flags")
		}
		r, err := examine(ctx, c, noiseTime)
		if err != nil {
			return err
		}
		return c.Write(report.Rendering{Document: r.document, JSON: r.json})
	}
}
