// Tare says whether a change made Go code faster, and how sure that is.
//
// Run "tare help" for its commands.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/tare/tare/cmd/internal/modes"
	"github.com/tare/tare/internal/cli"
)

func main() {
	modes.Dispatch()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for what is known so far. A second one kills.
	context.AfterFunc(ctx, stop)
	status, _ := cli.Run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	os.Exit(status)
}
