package observe

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"

	"github.com/tare/tare/internal/sys/atomicfile"
)

var unsafeInName = regexp.MustCompile(`[^\pL\pN=.-]+`)

// save copies a recording into dir, under a name that is not yet taken. The copy
// streams, since a trace may be larger than memory, and is whole or absent.
func save(recording, dir, name string) (string, error) {
	in, err := os.Open(recording)
	if err != nil {
		return "", err
	}
	defer in.Close()
	path := filepath.Join(dir, fmt.Sprintf("%.60s.trace", unsafeInName.ReplaceAllString(name, "_")))
	return atomicfile.Create(path, func(w io.Writer) error {
		_, err := io.Copy(w, in)
		return err
	})
}
