package gocmd

import "context"

// CompileMain is CompileTest for the program of a main package.
func (g *Go) CompileMain(ctx context.Context, p Package) ([]*Compiled, error) {
	args := []string{"-deps", "-export"}
	if g.overlay != "" {
		args = append(args, "-overlay", g.overlay)
	}
	return List[*Compiled](ctx, g, packageFields+",Imports,Export", append(args, p.ImportPath)...)
}
