// Package cache is tare cache: it shows or empties the cache of builds.
package cache

import (
	"context"
	"errors"
	"fmt"

	"github.com/tare/tare/internal/command"
	"github.com/tare/tare/internal/store/cache"
)

// Command returns tare cache.
func Command() command.Command {
	return command.Command{
		Name:    "cache",
		Usage:   "[-clean]",
		Summary: "show or empty the cache of builds",
		Help: `Tare keeps the binaries that it has linked, and the listings of slow benchmarks,
in the folder that TARE_CACHE names, or else in your cache folder. After each run
it evicts the oldest beyond TARE_CACHE_SIZE, which is 2GiB by default. Saved runs
are kept elsewhere, and are never evicted.

Examples:

  tare cache          where it is, and how large
  tare cache -clean   empty it
`,
		Declare: func(flags *command.Flags) command.Action {
			clean := flags.Bool("clean", false, "remove everything that no running tare is using")
			return func(_ context.Context, c *command.Call) error {
				if len(c.Args) > 0 {
					return errors.New("cache takes no arguments; to empty it, run tare cache -clean")
				}
				store, err := cache.Open()
				if err == nil && *clean {
					err = store.Clean()
				}
				if err != nil {
					return err
				}
				entries, bytes, err := store.Size()
				if err == nil {
					_, err = fmt.Fprintf(c.Stdout, "%s: %d entries, %.1f MiB\n", store.Dir, entries, float64(bytes)/(1<<20))
				}
				return err
			}
		},
	}
}
