package cli

import (
	"context"
	"fmt"
	"runtime"

	"github.com/tare/tare/internal/command"
)

func versionCommand() command.Command {
	return command.Command{
		Name:    "version",
		Summary: "print the version of tare",
		Help: `Version prints the version of tare, and of the Go that built it.

Example:

  tare version
`,
		Declare: func(*command.Flags) command.Action {
			return func(_ context.Context, c *command.Call) error {
				_, err := fmt.Fprintf(c.Stdout, "tare %s %s %s/%s\n", command.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
				return err
			}
		},
	}
}
