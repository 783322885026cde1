package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/tare/tare/internal/store/cache"
	"github.com/tare/tare/internal/workspace"
)

func cacheCommand() command {
	return command{
		name:    "cache",
		usage:   "[-clean]",
		summary: "show or empty the cache of builds",
		help: `Tare keeps the binaries that it has linked, and the listings of slow benchmarks,
in the folder that TARE_CACHE names, or else in your cache folder. After each run
it evicts the oldest beyond TARE_CACHE_SIZE, which is 2GiB by default. Saved runs
are kept elsewhere, and are never evicted.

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

// useCache gives a workflow the cache and its bound. Every command that builds
// trims the same cache, so the bound is no flag of one of them.
func useCache(env *workspace.Environment) (err error) {
	size := cmp.Or(os.Getenv("TARE_CACHE_SIZE"), "2GiB")
	if err := sizeTo(&env.CacheSize)(size); err != nil {
		return fmt.Errorf("TARE_CACHE_SIZE cannot be %q: %w", size, err)
	}
	env.Cache, err = cache.Open()
	return err
}
