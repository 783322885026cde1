package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tare/tare/internal/workspace/gocmd"
)

// anchorProfile makes the profile that g's flags name with -pgo the file that it would be in the
// user's folder. The go command would look for it where it runs, which may be in a copy that lacks it.
func (w *Workspace) anchorProfile(g *gocmd.Go) error {
	name := profileIn(slices.Concat(strings.Fields(g.Var("GOFLAGS")), g.Flags))
	if name == "" || name == "auto" || name == "off" {
		return nil
	}
	path := name
	if !filepath.IsAbs(path) {
		path = filepath.Join(w.Dir, name)
		g.Flags = append(slices.Clip(g.Flags), "-pgo="+path)
	}
	if info, err := os.Stat(path); err != nil || info.IsDir() {
		return fmt.Errorf("-pgo=%s: there is no file %s; name a CPU profile, such as one that tare why -single saves, or auto or off", name, path)
	}
	return nil
}

// profileIn returns the value of the last -pgo among some build flags, which is the one that counts.
func profileIn(flags []string) (profile string) {
	for i, flag := range flags {
		name, value, joined := strings.Cut(flag, "=")
		switch {
		case name != "-pgo" && name != "--pgo":
		case joined:
			profile = value
		case i+1 < len(flags):
			profile = flags[i+1]
		}
	}
	return profile
}
