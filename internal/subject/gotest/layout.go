package gotest

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tare/tare/internal/store/cache"
	"github.com/tare/tare/internal/sys/proc"
)

// Layouts reports whether b can be linked again with its functions shuffled,
// and whether they can be aligned too.
func (b *Binary) Layouts() (shuffle, align bool) {
	return b.link != nil, b.link != nil && b.link.canAlign
}

// Layout returns b with its functions, its variables and the first objects on its
// heap where seed puts them. With align, each function starts on a cache line.
func (b *Binary) Layout(ctx context.Context, seed int, align bool, store *cache.Cache) (*Binary, error) {
	flags := []string{"-randlayout=" + strconv.Itoa(seed)}
	if align {
		flags = append(flags, "-funcalign="+strconv.Itoa(cacheLine))
	}
	return b.relink(seed, flags, store, func(path string) error {
		imports := filepath.Join(filepath.Dir(path), "importcfg")
		if err := b.link.shiftData(imports, dataShift(seed)); err != nil {
			return err
		}
		var output tail
		err := proc.Run(ctx, b.link.command(b.link.args[0], &output, append(flags, "-importcfg", imports, "-o", path)...))
		if err != nil && ctx.Err() == nil {
			return b.linkError(err, &output)
		}
		return err
	})
}

func (b *Binary) linkError(err error, output *tail) error {
	return fmt.Errorf("link another layout of %s: %w\n%s\nuse -plain to measure the binary as built", filepath.Base(b.Path), err, output)
}

// relink returns the layout of b that recipe names. Unless that is already made,
// it calls link to write it.
func (b *Binary) relink(seed int, recipe []string, store *cache.Cache, link func(path string) error) (*Binary, error) {
	b.link.busy.Lock()
	defer b.link.busy.Unlock()
	key := cache.Key(append([]string{"layout", b.Hash}, recipe...)...)
	// Some tests look at their binary's name, so only the folder differs.
	dir := filepath.Join(b.layoutDir(), key)
	shuffled := *b
	shuffled.seed = seed
	shuffled.Path = filepath.Join(dir, filepath.Base(b.Path))
	if _, err := os.Stat(shuffled.Path); err == nil {
		return &shuffled, nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	if store.Get(key, shuffled.Path) {
		return &shuffled, nil
	}

	if err := link(shuffled.Path); err != nil {
		os.Remove(shuffled.Path)
		return nil, err
	}
	store.Put(key, shuffled.Path)
	return &shuffled, nil
}

// dataShift returns how many bytes a layout moves all variables by: up to a page.
func dataShift(seed int) int { return 32 * rand.New(rand.NewPCG(uint64(seed), 0)).IntN(128) }

// shiftData writes a copy of the linker's import configuration that moves all
// variables. They lie after the build information, so one more
// setting in that, as long as need be, pushes them along.
func (l *linkCommand) shiftData(path string, shift int) error {
	config, err := os.ReadFile(l.args[slices.Index(l.args, "-importcfg")+1])
	if err != nil {
		return err
	}
	const anchor = `\nbuild\t-compiler=`
	padding := strings.Repeat("x", shift)
	return os.WriteFile(path, bytes.Replace(config, []byte(anchor), []byte(`\nbuild\ttare.padding=`+padding+anchor), 1), 0o644)
}

// DropLayouts frees the disk that b's layouts take, outside the cache.
func (b *Binary) DropLayouts() {
	if b.link != nil {
		_ = os.RemoveAll(b.layoutDir()) // the scratch folder goes in the end anyway
	}
}

func (b *Binary) layoutDir() string { return filepath.Join(filepath.Dir(b.Path), "layouts") }
