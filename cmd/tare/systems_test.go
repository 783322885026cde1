package main

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

// TestOtherSystems type-checks every package as the other supported systems see
// it. That takes a tenth of the time of compiling for each.
func TestOtherSystems(t *testing.T) {
	t.Parallel()
	for _, target := range []string{"darwin/arm64", "windows/amd64"} {
		system, arch, _ := strings.Cut(target, "/")
		all, err := packages.Load(&packages.Config{
			Mode: packages.NeedName | packages.NeedImports | packages.NeedDeps | packages.NeedTypes,
			Dir:  "../..",
			Env:  append(os.Environ(), "GOOS="+system, "GOARCH="+arch, "CGO_ENABLED=0"),
		}, "./...")
		if err != nil || len(all) == 0 {
			t.Fatalf("%s: %d packages, %v", target, len(all), err)
		}
		for p := range packages.Postorder(all) {
			for _, err := range p.Errors {
				t.Errorf("%s: %v", target, err)
			}
		}
	}
}
