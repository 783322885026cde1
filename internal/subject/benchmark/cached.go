package benchmark

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"strconv"

	"github.com/tare/tare/internal/result/benchname"
	"github.com/tare/tare/internal/store/cache"
)

// ListCached is List, with the earlier listing kept in store. Nothing rests on that being
// current: it only spares slow leaves their first run. env is what the user added to b's
// environment, and scratch a folder for temporary files.
func (b *Binary) ListCached(ctx context.Context, pattern benchname.Pattern, env []string, store *cache.Cache, scratch string) (
	Listing, error) {
	setting := []string{"listing", b.Fill.String(), b.Hash, pattern.Text, strconv.Itoa(runtime.GOMAXPROCS(0))}
	key := cache.Key(slices.Concat(setting, env, b.Args, slices.Sorted(maps.Keys(b.Spare)))...)
	var earlier Listing
	if !store.GetJSON(key, scratch, &earlier) {
		earlier = Listing{}
	}
	listing, err := b.List(ctx, pattern, earlier)
	if err == nil && listing.Slow() {
		store.PutJSON(key, scratch, listing)
	}
	return listing, err
}
