package cli

import (
	"context"
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"
)

func versionCommand() command {
	return command{
		name:    "version",
		summary: "print the version of tare",
		help: `Version prints the version of tare, and of the Go that built it.

Example:

  tare version
`,
		setUp: func(*flag.FlagSet) action {
			return func(_ context.Context, c *call) error {
				_, err := fmt.Fprintf(c.stdout, "tare %s %s %s/%s\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
				return err
			}
		},
	}
}

// version returns what the go command stamped into the binary.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
