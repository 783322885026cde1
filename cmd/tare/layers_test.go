package main

import (
	"os"
	"os/exec"
	"path"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// TestLayers holds the imports to the table in docs/architecture.md.
func TestLayers(t *testing.T) {
	doc, _ := os.ReadFile("../../docs/architecture.md")
	rows := regexp.MustCompile("(?m)^\\| (\\d) \\| `([a-z/*]+)` \\|").FindAllStringSubmatch(string(doc), -1)
	const module = "github.com/tare/tare/"
	layer := func(importPath string) int {
		for _, row := range rows {
			if ok, _ := path.Match(row[2], strings.TrimPrefix(strings.TrimPrefix(importPath, module), "internal/")); ok {
				n, _ := strconv.Atoi(row[1])
				return n
			}
		}
		return 0
	}
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		packages := strings.Fields(line)
		name := packages[0]
		if layer(name) == 0 {
			t.Errorf("docs/architecture.md does not place %s", packages[0])
		}
		for _, imported := range packages[1:] {
			if strings.HasPrefix(imported, module) && layer(imported) > layer(name) {
				t.Errorf("%s imports %s, from a higher layer", name, imported)
			}
		}
	}
}
