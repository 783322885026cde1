// Package cache manages what tare keeps on disk but could make again: linked
// binaries and listings, bounded in size, and the scratch folder of each run.
package cache

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A Cache is a folder that several processes may use at once. A nil one holds
// nothing, for Get and Put.
type Cache struct {
	Dir string
}

// Open returns the cache at $TARE_CACHE, or else in the user's cache folder.
func Open() (*Cache, error) {
	dir := os.Getenv("TARE_CACHE")
	var err error
	if dir == "" {
		dir, err = os.UserCacheDir()
		dir = filepath.Join(dir, "tare")
	}
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	c := &Cache{Dir: dir}
	if err == nil {
		err = os.MkdirAll(c.entries(), 0o777)
	}
	if err == nil {
		// The go command reports real paths, and they must match ours.
		c.Dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("open the cache: %w; set TARE_CACHE to a folder that you can write", err)
	}
	return c, nil
}

// The subfolders have names of their own, so that a TARE_CACHE that holds other
// things loses none of them.
func (c *Cache) entries() string { return filepath.Join(c.Dir, "tare-builds") }
func (c *Cache) sums() string    { return filepath.Join(c.Dir, "tare-sums") }
func (c *Cache) scratch() string { return filepath.Join(c.Dir, "tare-work") }

// Key returns the name of the entry that depends on exactly these parts.
func Key(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:16])
}

// Get makes the entry appear at path, which lies in a scratch folder, and
// reports whether there is one. One that is not as Put left it counts as none.
// The file stays valid if the entry is evicted. It must not be written to.
func (c *Cache) Get(key, path string) bool {
	if c == nil {
		return false
	}
	entry := filepath.Join(c.entries(), key)
	if os.Link(entry, path) != nil {
		return false
	}
	// It is the link that is checked, since another run may replace the entry.
	if !c.intact(key, path) {
		_ = os.Remove(path) // or the caller would build into the entry
		return false
	}
	now := time.Now()
	_ = os.Chtimes(entry, now, now)
	return true
}

// Put makes the finished file at path, which lies in a scratch folder, the
// entry for key. An entry appears whole or not at all. Failure costs only time,
// so it is not reported.
func (c *Cache) Put(key, path string) {
	// Flushed, the file cannot be cached in part after a crash, and the
	// kernel will not write it out later, in the middle of a sample.
	if file, err := os.Open(path); err == nil {
		_ = file.Sync()
		file.Close()
	}
	if c == nil {
		return
	}
	sum, err := checksum(path)
	if err != nil || c.evict(key) != nil {
		return
	}
	if os.Link(path, filepath.Join(c.entries(), key)) == nil && os.MkdirAll(c.sums(), 0o777) == nil {
		_ = os.WriteFile(filepath.Join(c.sums(), key), []byte(sum), 0o666)
	}
}

// GetJSON decodes the entry for key into value, by way of a scratch folder, and reports whether it could.
func (c *Cache) GetJSON(key, scratch string, value any) bool {
	path := filepath.Join(scratch, key)
	if !c.Get(key, path) {
		return false
	}
	defer os.Remove(path)
	data, err := os.ReadFile(path)
	return err == nil && json.Unmarshal(data, value) == nil
}

// PutJSON is Put for a value.
func (c *Cache) PutJSON(key, scratch string, value any) {
	path := filepath.Join(scratch, key)
	defer os.Remove(path)
	data, err := json.Marshal(value)
	if err == nil && os.WriteFile(path, data, 0o644) == nil {
		c.Put(key, path)
	}
}

// evict removes an entry and its checksum, or whatever has taken their place.
func (c *Cache) evict(key string) error {
	return errors.Join(os.RemoveAll(filepath.Join(c.sums(), key)), os.RemoveAll(filepath.Join(c.entries(), key)))
}

// Size returns the number of entries and their bytes.
func (c *Cache) Size() (entries int, bytes int64, err error) {
	infos, err := c.list()
	for _, info := range infos {
		bytes += info.Size()
	}
	return len(infos), bytes, err
}

// Trim evicts the entries used longest ago until at most limit bytes remain.
func (c *Cache) Trim(limit int64) error {
	infos, err := c.list()
	if err != nil {
		return err
	}
	slices.SortFunc(infos, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, info := range infos {
		limit -= info.Size()
		if limit >= 0 {
			continue
		}
		if err := c.evict(info.Name()); err != nil {
			return fmt.Errorf("trim the cache: %w", err)
		}
	}
	return nil
}

// Clean removes every entry, and every scratch folder that is not in use.
func (c *Cache) Clean() error {
	return errors.Join(c.Trim(-1), os.RemoveAll(c.sums()), c.sweep())
}

func (c *Cache) list() ([]fs.FileInfo, error) {
	entries, err := os.ReadDir(c.entries())
	if err != nil {
		return nil, fmt.Errorf("read the cache: %w", err)
	}
	var infos []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			infos = append(infos, info)
		}
	}
	return infos, nil
}

// intact reports whether the file at path has the checksum that Put stored for key.
func (c *Cache) intact(key, path string) bool {
	want, err := os.ReadFile(filepath.Join(c.sums(), key))
	if err != nil {
		return false
	}
	got, err := checksum(path)
	return err == nil && got == string(want)
}

// checksum sums up a file's content, and what its owner may do with it. It guards
// against accidents only, so it uses CRC-32C, which processors compute in hardware.
func checksum(path string) (string, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	crc := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	size, err := io.Copy(crc, file)
	return fmt.Sprintf("%d %08x %o\n", size, crc.Sum32(), info.Mode()&0o700), err
}
