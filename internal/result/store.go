package result

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/tare/tare/internal/atomicfile"
)

// Version is the version of the stored form of a Run.
const Version = 1

// DefaultDir returns where runs are saved: $TARE_RUNS, or else a folder in the
// system's place for a user's state. It is neither a repository nor a cache.
func DefaultDir() (string, error) {
	if dir := os.Getenv("TARE_RUNS"); dir != "" {
		return dir, nil
	}
	state := os.Getenv("XDG_STATE_HOME")
	var err error
	switch {
	case state != "":
	case runtime.GOOS == "darwin" || runtime.GOOS == "windows":
		state, err = os.UserConfigDir()
	default:
		state, err = os.UserHomeDir()
		state = filepath.Join(state, ".local", "state")
	}
	if err != nil {
		return "", fmt.Errorf("find a folder for saved runs: %w", err)
	}
	return filepath.Join(state, "tare", "runs"), nil
}

// Save writes r into dir as gzipped JSON and returns the file's path. Names
// sort by starting time.
func Save(dir string, r *Run) (string, error) {
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	if err := json.NewEncoder(zip).Encode(r); err != nil {
		return "", fmt.Errorf("encode the run: %w", err)
	}
	if err := zip.Close(); err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	name := fmt.Sprintf("%s-%08x.json.gz", r.Started.UTC().Format("20060102T150405Z"), uint32(r.Seed))
	path := filepath.Join(dir, name)
	return path, atomicfile.Write(path, packed.Bytes())
}

// Load reads a run that Save wrote.
func Load(path string) (*Run, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var r Run
	zip, err := gzip.NewReader(file)
	if err == nil {
		err = json.NewDecoder(zip).Decode(&r)
	}
	switch {
	case r.Version > Version:
		return nil, fmt.Errorf("%s has format version %d, and this tare reads up to %d; upgrade tare", path, r.Version, Version)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged, or is not a saved run: %w", path, err)
	case r.Version < 1:
		return nil, fmt.Errorf("%s is not a saved run: it has no format version", path)
	}
	return &r, nil
}
