package host

import (
	"math"
	"testing"
	"testing/fstest"
)

func tree(files map[string]string) fstest.MapFS {
	root := make(fstest.MapFS)
	for name, text := range files {
		root[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return root
}

func TestDescribe(t *testing.T) {
	m := Describe(tree(map[string]string{
		"proc/cpuinfo":              "model\t\t: 2\nmodel name\t: Fast: 9000\n",
		"proc/sys/kernel/osrelease": "6.1.0\n",
	}))
	if m.CPU != "Fast: 9000" || m.Kernel != "6.1.0" || m.Cores < 1 {
		t.Errorf("Describe = %+v", m)
	}
}

func TestFreeMemory(t *testing.T) {
	const meminfo = "MemTotal: 9000 kB\nMemAvailable:    4000 kB\n"
	for name, test := range map[string]struct {
		files map[string]string
		want  uint64
	}{
		"unknown": {nil, math.MaxUint64},
		"no limit": {map[string]string{
			"proc/meminfo": meminfo, "proc/self/cgroup": "0::/a\n", "sys/fs/cgroup/a/memory.max": "max\n",
		}, 4000 << 10},
		"a parent's limit": {map[string]string{
			"proc/meminfo": meminfo, "proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/memory.max": "5000\n",
		}, 5000},
		"version 1": {map[string]string{
			"proc/meminfo": meminfo, "proc/self/cgroup": "3:cpu:/x\n4:memory:/y\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "7000\n",
		}, 7000},
	} {
		if got := FreeMemory(tree(test.files)); got != test.want {
			t.Errorf("%s: %d, want %d", name, got, test.want)
		}
	}
}
