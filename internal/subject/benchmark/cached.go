package benchmark

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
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
	key := cache.Key(slices.Concat(setting, env, b.Args)...)
	path := filepath.Join(scratch, key)
	defer os.Remove(path)
	var earlier Listing
	if store.Get(key, path) {
		data, _ := os.ReadFile(path)
		if json.Unmarshal(data, &earlier) != nil {
			earlier = Listing{}
		}
		os.Remove(path) // it may be a link to the cache's own file
	}
	listing, err := b.List(ctx, pattern, earlier)
	if err != nil || !listing.Slow() {
		return listing, err
	}
	data, err := json.Marshal(listing)
	if err == nil && os.WriteFile(path, data, 0o644) == nil {
		store.Put(key, path)
	}
	return listing, nil
}
