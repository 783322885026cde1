package checkout

import (
	"cmp"
	"context"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/tare/tare/internal/sys/fspath"
	"github.com/tare/tare/internal/text/distinct"
)

// minFileCost is the bytes that a file counts as, at the least. It bounds the number
// of files, which is what makes a folder such as node_modules slow to copy.
const minFileCost = 32 << 10

// supplyRest copies what lies outside the repository, and the data that is waiting.
// Either may hold links that lead to more.
func (b *builder) supplyRest(ctx context.Context) error {
	seen := make(map[string]bool)
	for len(b.outside)+len(b.waiting) > 0 {
		outside := b.outside
		b.outside = nil
		slices.Sort(outside) // a folder before what it holds
		for _, path := range outside {
			if seen[path] {
				continue
			}
			seen[path] = true
			if err := b.expose(ctx, path); err != nil {
				return err
			}
		}
		if err := b.supplyWaiting(ctx); err != nil {
			return err
		}
	}
	return nil
}

// supplyWaiting copies each waiting file or folder whole, or leaves it out whole: a
// benchmark that found half of its input might not fail. Test data goes first, and
// then the smallest.
func (b *builder) supplyWaiting(ctx context.Context) error {
	slices.Sort(b.waiting)
	waiting := slices.Compact(b.waiting)
	b.waiting = nil
	costs := make(map[string]int64)
	for _, path := range waiting {
		costs[path] = cost(path, b.room)
	}
	rank := func(path string) int {
		if slices.Contains(fspath.Names(b.display(path)), "testdata") {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(waiting, func(x, y string) int {
		return cmp.Or(cmp.Compare(rank(x), rank(y)), cmp.Compare(costs[x], costs[y]))
	})
	for _, path := range waiting {
		if costs[path] > b.room {
			b.leaveOut(path)
			continue
		}
		b.room -= costs[path]
		if b.behindLink(path) {
			continue
		}
		if err := b.supply(ctx, path, true); err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) leaveOut(path string) {
	b.tree.LeftOut = distinct.Append(b.tree.LeftOut, filepath.FromSlash(b.display(path)))
}

// cost returns what copying path is charged, or any number above most if it is more.
func cost(path string, most int64) (total int64) {
	filepath.WalkDir(path, func(_ string, d fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		if d.IsDir() && d.Name() == ".git" {
			return filepath.SkipDir
		}
		if info, err := d.Info(); err == nil {
			total += max(info.Size(), minFileCost)
		}
		if total > most {
			return filepath.SkipAll
		}
		return nil
	})
	return total
}
