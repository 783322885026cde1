package gosource

import (
	"bufio"
	"go/token"
	"go/types"
	"io"
	"os"

	"golang.org/x/tools/go/gcexportdata"
)

// ReadExport reads a package from the file that go list -export names, and adds it to packages.
func ReadExport(export string, files *token.FileSet, packages map[string]*types.Package, importPath string) (*types.Package, error) {
	file, err := os.Open(export)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	buffered := bufio.NewReader(file)
	var data io.Reader = buffered
	if start, _ := buffered.Peek(7); string(start) == "!<arch>" {
		//lint:ignore SA1019 before Go 1.28, go list -export names the compiler's archive
		if data, err = gcexportdata.NewReader(buffered); err != nil {
			return nil, err
		}
	}
	return gcexportdata.Read(data, files, packages, importPath)
}
