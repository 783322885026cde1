package cache

import (
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
)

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
