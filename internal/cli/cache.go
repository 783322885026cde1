package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"

	"github.com/tare/tare/internal/cache"
)

func cacheCommand() command {
	return command{
		name:    "cache",
		usage:   "[-clean]",
		summary: "show or empty the cache of builds",
		help: `Tare keeps the binaries that it has linked, and the listings of slow benchmarks,
in the folder that TARE_CACHE names, or else in your cache folder. After each run
it evicts the oldest beyond -cache-size. Saved runs are kept elsewhere, and are
never evicted.

Examples:

  tare cache          where it is, and how large
  tare cache -clean   empty it
`,
		setUp: func(flags *flag.FlagSet) action {
			clean := flags.Bool("clean", false, "remove everything that no running tare is using")
			return func(_ context.Context, c *call) error {
				if len(c.args) > 0 {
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
					_, err = fmt.Fprintf(c.stdout, "%s: %d entries, %.1f MiB\n", store.Dir, entries, float64(bytes)/(1<<20))
				}
				return err
			}
		},
	}
}
