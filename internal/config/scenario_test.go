package config

import (
	"strings"
	"testing"
	"time"
)

const leastScenario = "[[scenario]]\nname = 'a'\npackage = '.'\nload.url = '/'\n"

func TestScenario(t *testing.T) {
	file, err := Parse("tare.toml", []byte(leastScenario+`memory = "1.5Gi"
cpus = 2
[[scenario.process]]
name = "db"
run = ["db"]
ready-timeout = "3s"
memory = 2000000
`))
	if err != nil {
		t.Fatal(err)
	}
	s := file.Scenarios[0]
	db := s.Processes[0]
	if s.Memory.Bytes != 3<<29 || s.CPUs != 2 || db.ReadyTimeout.Duration != 3*time.Second || db.Memory.Bytes != 2e6 || s.Place("process", "0", "run") != "tare.toml:9" {
		t.Errorf("got %+v", s)
	}
}

func TestScenarioErrors(t *testing.T) {
	const process = leastScenario + "[[scenario.process]]\nname = 'db'\n"
	for text, want := range map[string]string{
		"[[scenario]]\nname = 'a b'":                                "tare.toml:2: name must be given",
		"[[scenario]]\nname = 'a'\npackage = '.'":                   "tare.toml:1: url is missing",
		leastScenario + leastScenario:                               "tare.toml:6: name is that of an earlier",
		leastScenario + "memroy = '1GB'":                            `tare.toml:5: unknown key "memroy" in [scenario]; did you mean memory?`,
		leastScenario + "load.rat = 5":                              `tare.toml:5: unknown key "rat" in [scenario.load]; did you mean rate?`,
		leastScenario + "memory = '256'":                            "tare.toml:5: memory must be a size",
		leastScenario + "memory = 256":                              "tare.toml:5: memory must be a size",
		leastScenario + "load.duration = 5":                         "tare.toml:5: duration must be a duration",
		leastScenario + "cpus = nan":                                "tare.toml:5: cpus must be",
		leastScenario + "seed = [[]]":                               "tare.toml:5: seed must be",
		leastScenario + "seed = ['make', 'data']":                   "tare.toml:5: ",
		leastScenario + "load.run = ['hey']":                        "tare.toml:5: run leaves the load",
		leastScenario + "[[scenario.metric]]\nunit='x'\nquery='up'": "tare.toml:7: query needs a server",
		process:                              "tare.toml:5: run must list",
		process + "run = ['db']\nredy = 'x'": `tare.toml:8: unknown key "redy" in [scenario.process]; did you mean ready?`,
		process + "run = ['db']\nshared = true\nafter = true":        "tare.toml:9: after cannot be",
		leastScenario + "[[scenario.metric]]\nunit='x'\nlabel.a='b'": `tare.toml:7: unknown key "label" in [scenario.metric]; did you mean labels?`,
	} {
		if _, err := Parse("tare.toml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v\nwant %s", text, err, want)
		}
	}
}
