package saved

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/sys/atomicfile"
	"github.com/tare/tare/internal/text/limit"
	"github.com/tare/tare/internal/text/secret"
)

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

// The name of a saved run is its starting time in UTC, a hyphen, an ID and Extension.
const (
	TimeLayout = "20060102T150405Z"
	Extension  = ".json.gz"
)

// Save writes r into dir as gzipped JSON and returns the file's path. Names
// sort by starting time.
func Save(dir string, r *result.Run) (string, error) {
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	if err := json.NewEncoder(zip).Encode(r); err != nil {
		return "", fmt.Errorf("encode the run: %w", err)
	}
	if err := zip.Close(); err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	id := uint32(r.Seed)
	if len(r.Continued) > 0 {
		id ^= uint32(r.Started.UnixNano()) // it has the seed of the run that it went on from
	}
	name := fmt.Sprintf("%s-%08x%s", r.Started.UTC().Format(TimeLayout), id, Extension)
	path := filepath.Join(dir, name)
	return path, atomicfile.Write(path, packed.Bytes())
}

// Load reads a run that Save wrote, and makes sure that it is intact. It hides any
// secrets that were saved with it.
func Load(path string) (*result.Run, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var r result.Run
	data, err := limit.File.UnpackAll(file)
	if err == nil {
		err = limit.JSON(data, "quantiles")
	}
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	_, tooLarge := errors.AsType[*limit.Error](err)
	switch {
	case tooLarge:
		return nil, fmt.Errorf("%s: %w", path, err)
	case r.Version > result.Version:
		return nil, fmt.Errorf("%s has format version %d, and this tare reads up to %d; upgrade tare",
			path, r.Version, result.Version)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged, or is not a saved run: %w", path, err)
	case r.Version < 1:
		return nil, fmt.Errorf("%s is damaged, or is not a saved run: it has no format version", path)
	}
	for _, pass := range r.Passes() {
		if err := check(pass); err != nil {
			return nil, fmt.Errorf("%s is damaged, or is not a saved run: %w", path, err)
		}
		if r.Range && len(pass.Sides) != 2 {
			return nil, fmt.Errorf("%s is damaged: a commit of its range does not have two sides", path)
		}
		if r.Version == 1 {
			addCodes(pass)
		}
	}
	// A run must open whole, so what the user has already stored is hidden only if it is surely secret.
	r.Hide(&secret.Set{OnlySure: true})
	return &r, nil
}

// Blame, when deferred, turns a panic into an error that names the runs in use. Load checks that
// the parts of a run fit, but a file that was edited can hold more wrong values than it knows of.
func Blame(err *error, paths ...string) {
	if len(paths) == 0 {
		return
	}
	if fault := recover(); fault != nil {
		*err = fmt.Errorf("%s is damaged (%v); restore it from a copy, or measure again", strings.Join(paths, " or "), fault)
	}
}

// addCodes gives warnings of version 1, which had none, the codes that reports depend on.
func addCodes(run *result.Run) {
	codes := map[string]string{"suspect:": "empty-loop", "result-discarded,": "result-discarded", "const-folded,": "const-folded"}
	for _, b := range run.Benchmarks {
		for i, w := range b.Warnings {
			first, _, _ := strings.Cut(w.Message, " ")
			b.Warnings[i].Code = codes[first]
		}
	}
}

// check makes sure that the parts of one pass fit one another.
func check(run *result.Run) error {
	if run == nil || len(run.Sides) == 0 {
		return errors.New("it has no sides")
	}
	if slices.ContainsFunc(run.Proofs, func(p *result.Proof) bool { return !p.Intact() }) {
		return errors.New("a proof lacks some of its samples")
	}
	if run.Rules.Family < 0 || run.Rules.Family > limit.Count {
		return fmt.Errorf("it claims %d comparisons", run.Rules.Family)
	}
	if slices.Contains(run.Services, nil) {
		return errors.New("a scenario is null")
	}
	sides := len(run.Sides)
	for i, b := range run.Benchmarks {
		if b == nil {
			return fmt.Errorf("benchmark %d is null", i+1)
		}
		if len(b.Outcomes) != sides || slices.ContainsFunc(b.Rounds, func(r result.Round) bool { return len(r.Samples) != sides }) {
			return fmt.Errorf("%s does not have the run's %d sides", b.Name, sides)
		}
		runs := func(o result.Outcome) bool { return o.State == result.Runs }
		paired := b.Method != result.Unpaired && runs(b.Outcomes[0]) && slices.ContainsFunc(b.Outcomes[1:], runs)
		if paired && slices.ContainsFunc(b.With(result.Counted), func(r result.Round) bool { return r.Samples[0] == nil }) {
			return fmt.Errorf("a round of %s lacks the base's sample", b.Name)
		}
	}
	return nil
}
