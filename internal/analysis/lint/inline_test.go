package lint

import (
	"fmt"
	"go/ast"
	"go/types"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"testing"

	"github.com/tare/tare/internal/workspace/gocmd"
)

// TestInliningAgreesWithCompiler holds the estimate that two rules rest on to the
// compiler itself: whatever is said to vanish must be inlined.
func TestInliningAgreesWithCompiler(t *testing.T) {
	t.Parallel()
	if runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		t.Skip("the estimate knows the intrinsics of amd64 and arm64")
	}
	packages := []string{"image", "image/color", "math/cmplx", "net/netip", "unicode/utf16", "go/token", "regexp/syntax"}
	out, err := exec.Command("go", append([]string{"build", "-gcflags=-m=2"}, packages...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	costs := make(map[string]int)
	for _, m := range regexp.MustCompile(`(?m)(\w+/\w+\.go:\d+):\d+: can inline \S+ with cost (\d+)`).FindAllStringSubmatch(filepath.ToSlash(string(out)), -1) {
		costs[m[1]], _ = strconv.Atoi(m[2])
	}
	l, err := newLoader(t.Context(), gocmd.Settings{}, packages)
	if err != nil {
		t.Fatal(err)
	}
	vanishing, near := 0, 0
	for _, root := range l.roots {
		root.TestGoFiles, root.XTestGoFiles = nil, nil
		source, _, err := l.loadWithTests(root)
		if err != nil {
			t.Fatal(err)
		}
		for fn, summary := range source.SummariseAll() {
			if !summary.Vanishes || generic(fn, source.Decl(fn)) {
				continue
			}
			at := source.Fset.Position(fn.Pos())
			cost, inlined := costs[fmt.Sprintf("%s/%s:%d", filepath.Base(filepath.Dir(at.Filename)), filepath.Base(at.Filename), at.Line)]
			vanishing++
			if !inlined {
				t.Errorf("%s is said to vanish at a cost of %d, but is not inlined", fn.FullName(), summary.Cost)
			} else if max(cost-summary.Cost, summary.Cost-cost) <= 2 {
				near++
			} else {
				t.Logf("%s costs %d, not %d", fn.FullName(), cost, summary.Cost)
			}
		}
	}
	t.Logf("%d of %d costs are close", near, vanishing)
	if vanishing < 100 || near < vanishing*9/10 {
		t.Fail()
	}
}

func generic(fn *types.Func, decl *ast.FuncDecl) bool {
	return decl.Type.TypeParams != nil || fn.Signature().RecvTypeParams() != nil
}
