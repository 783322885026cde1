// Package golangci makes benchlint a module plugin of golangci-lint, under the name
// "benchlint". Name this package as the plugin's import in .custom-gcl.yml.
package golangci

import (
	"fmt"
	"slices"
	"strings"

	"github.com/golangci/plugin-module-register/register"
	"golang.org/x/tools/go/analysis"

	"github.com/tare/tare/benchlint"
)

func init() { register.Plugin("benchlint", newPlugin) }

type settings struct {
	Disable []string `json:"disable"` // names of rules
}

type plugin struct{ analyzers []*analysis.Analyzer }

func newPlugin(raw any) (register.LinterPlugin, error) {
	s, err := register.DecodeSettings[settings](raw)
	if err != nil {
		return nil, err
	}
	all := benchlint.Analyzers()
	p := plugin{slices.Clone(all)}
	for _, rule := range s.Disable {
		named := func(a *analysis.Analyzer) bool { return a.Name == strings.ReplaceAll(rule, "-", "_") }
		if !slices.ContainsFunc(all, named) {
			return nil, fmt.Errorf("benchlint has no rule %q to disable; tare help vet lists the rules", rule)
		}
		p.analyzers = slices.DeleteFunc(p.analyzers, named)
	}
	return p, nil
}

func (p plugin) BuildAnalyzers() ([]*analysis.Analyzer, error) { return p.analyzers, nil }

func (plugin) GetLoadMode() string { return register.LoadModeTypesInfo }
