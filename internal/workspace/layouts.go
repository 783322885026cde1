package workspace

import (
	"context"
)

// CanRelink reports whether every side of a suite can be linked in other layouts, and warns of any that cannot.
func (w *Workspace) CanRelink(s *Suite) bool {
	const effect = "code layout is not covered: moving a function can change its speed by several percent, " +
		"and the intervals leave that out"
	all := true
	for _, p := range s.Built() {
		shuffle, _ := p.Binary.Layouts()
		all = all && shuffle
		switch {
		case shuffle:
		case p.Side.prebuilt != "":
			w.Run.Warn("one-layout", "with prebuilt binaries, "+effect,
				"compare revisions or builds, which tare can link in many layouts")
		default:
			w.Run.Warn("one-layout", "with "+p.Binary.GoVersion+", "+effect, "build with Go 1.23 or later")
		}
	}
	return all
}

// Relink returns the path of a part's binary in the layout of a seed. That of seed 0 is as built.
func (w *Workspace) Relink(ctx context.Context, p *Part, seed int) (string, error) {
	if seed == 0 {
		return p.Binary.Path, nil
	}
	binary, err := p.Binary.Layout(ctx, seed, false, w.Cache)
	if err != nil {
		return "", err
	}
	return binary.Path, nil
}

// DropLayouts frees the disk that the suite's layouts so far take.
func (s *Suite) DropLayouts() {
	for _, p := range s.Built() {
		p.Binary.DropLayouts()
	}
}
