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
	layers := make(map[string]int)
	for _, row := range regexp.MustCompile("(?m)^\\| (\\d) \\| `([a-z/]+)` \\|").FindAllStringSubmatch(string(doc), -1) {
		layers[path.Base(row[2])], _ = strconv.Atoi(row[1])
	}
	const module = "github.com/tare/tare/"
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		packages := strings.Fields(line)
		name := path.Base(packages[0])
		if layers[name] == 0 {
			t.Errorf("docs/architecture.md does not place %s", packages[0])
		}
		for _, imported := range packages[1:] {
			if strings.HasPrefix(imported, module) && layers[path.Base(imported)] > layers[name] {
				t.Errorf("%s imports %s, from a higher layer", name, imported)
			}
		}
	}
}
