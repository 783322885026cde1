//go:build !unix

package atomicfile

import (
	"io/fs"
	"os"
)

// inherited finds nothing. Windows refuses to replace a file that is open.
func inherited(fs.FileInfo) *os.File { return nil }
