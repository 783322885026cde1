package checkout

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/mod/modfile"

	"github.com/tare/tare/internal/sys/fspath"
)

// isGoTree reports whether root is a checkout of Go itself.
func isGoTree(root string) bool {
	data, _ := os.ReadFile(filepath.Join(root, "src", "go.mod"))
	return modfile.ModulePath(data) == "std" && fspath.IsFolder(filepath.Join(root, "src", "runtime"))
}

// isToolchain reports whether path, in a checkout of Go, is among the programs and
// headers that make.bash installs.
func (b *builder) isToolchain(path string) bool {
	return fspath.Within(filepath.Join(b.root, "bin"), path) || fspath.Within(filepath.Join(b.root, "pkg"), path)
}

// asToolchain makes the copy of the Go checkout at root its own GOROOT. The go command
// would otherwise build every side against one standard library.
func asToolchain(tree Tree, root string) (Tree, error) {
	if !fspath.Exists(filepath.Join(tree.Root, "pkg", "tool")) {
		return Tree{}, fmt.Errorf("%s is a checkout of Go that has not been built; run make.bash in its src folder", root)
	}
	tree.Env = append(tree.Env, "GOROOT="+tree.Root, "GOTOOLCHAIN=local")
	// Its ignored sources are make.bash's record of how the toolchain was built.
	tree.Borrowed, tree.Programs = nil, nil
	return tree, nil
}
