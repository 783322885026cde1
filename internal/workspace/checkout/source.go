package checkout

import (
	"path/filepath"
)

// IsSource reports whether, by its name, the go command may read path as part of a build.
func IsSource(path string) bool {
	switch filepath.Ext(path) {
	case ".pgo", ".mod", ".sum", ".work":
		return true
	}
	return IsCompiled(path)
}

// IsCompiled reports whether, by its name, path would be part of a package in its folder.
func IsCompiled(path string) bool {
	switch filepath.Ext(path) {
	case ".go", ".s", ".S", ".sx", ".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx", ".m", ".syso",
		".f", ".F", ".for", ".f90", ".swig", ".swigcxx":
		return true
	}
	return false
}

// IsLibrary reports whether, by its name, path is something that cgo could be told to
// link or include.
func IsLibrary(path string) bool {
	switch filepath.Ext(path) {
	case ".a", ".o", ".so", ".dylib", ".lib", ".inc":
		return true
	}
	return false
}

// Embedded returns a function that reports whether a //go:embed directive in the tree at
// root covers a path, which is relative to root.
func Embedded(root string) func(path string) bool {
	index := embedIndex{layout: layout{root: root}}
	return func(path string) bool {
		embedded, _ := index.covers(filepath.Join(root, path))
		return embedded
	}
}
