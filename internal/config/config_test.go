package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tare/tare/internal/result/metric"
)

const sample = `# Ours.
[defaults]
tolerance = "1%"
cpu = [1, 4]
graft = false

[units]
"ns/frame" = "higher"
`

func TestParse(t *testing.T) {
	want := &File{
		Path: "tare.toml",
		Defaults: []Default{
			{"cpu", []string{"1", "4"}, "tare.toml:4"},
			{"graft", []string{"false"}, "tare.toml:5"},
			{"tolerance", []string{"1%"}, "tare.toml:3"},
		},
		Directions: map[string]metric.Direction{"sec/frame": metric.Higher},
	}
	wide := "\xff\xfe" + strings.Join(strings.Split(sample, ""), "\x00") + "\x00" // UTF-16
	for _, text := range []string{sample, wide, "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n")} {
		got, err := Parse("tare.toml", []byte(text))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%v\n%s", err, diff)
		}
	}
}

func TestErrors(t *testing.T) {
	for text, want := range map[string]string{
		"\ntolerance = 1":            `tare.toml:2: unknown key "tolerance"`,
		"[default]\nx = 1":           `tare.toml:1: unknown key "default"`,
		"\nversion = 2\n[future]":    "tare.toml:2: this tare reads version 1, not 2",
		"[defaults]\ntime = 5s":      "tare.toml:2: ",
		"[defaults]\nbench = {a=1}":  "tare.toml:2: bench must be",
		"[units]\n\nhits = \"more\"": `tare.toml:3: "more" is not a direction`,
	} {
		if _, err := Parse("tare.toml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error %v, want %s", text, err, want)
		}
	}
}

func TestSearchStaysInTheRepository(t *testing.T) {
	outside := t.TempDir()
	repo := filepath.Join(outside, "repo")
	deep := filepath.Join(repo, "a", "b")
	os.MkdirAll(deep, 0o755)
	os.WriteFile(filepath.Join(outside, FileName), []byte("not TOML"), 0o644)
	os.Mkdir(filepath.Join(repo, ".git"), 0o755)
	if f, err := Load(deep); err != nil || len(f.Defaults) > 0 {
		t.Errorf("with no file in the repository: %v, %v", f, err)
	}
	os.WriteFile(filepath.Join(repo, FileName), []byte(sample), 0o644)
	if f, err := Load(deep); err != nil || len(f.Defaults) != 3 {
		t.Errorf("with one at its top: %v, %v", f, err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add("defaults.time = '1s'\n[[units]]")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Parse("tare.toml", []byte(text)); err != nil && !strings.HasPrefix(err.Error(), "tare.toml") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
