package procfs

import (
	"fmt"
	"slices"
	"testing"
	"testing/fstest"
)

func file(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text)} }

func TestFamily(t *testing.T) {
	root := fstest.MapFS{"proc/self/stat": file(""), "proc/9/stat": file("9 (ended")}
	start := func(pid, parent int) {
		root[fmt.Sprintf("proc/%d/stat", pid)] = file(fmt.Sprintf("%d (a) b) S %d 0 0 0 0 0 0 0 0 0 5 5 0 0 0 0 1 0 77 0 3", pid, parent))
	}
	family := Family{Root: root, PID: 20}
	expect := func(want ...int) {
		t.Helper()
		var got []int
		for _, p := range family.Descendants() {
			got = append(got, p.PID)
			if p.Name != "a) b" || p.CPU != 10*tick || p.Started != 77 || p.Resident == 0 {
				t.Errorf("%+v", p)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("the descendants are %v, want %v", got, want)
		}
	}
	for pid, parent := range map[int]int{1: 0, 20: 1, 30: 20, 5: 30, 40: 1} {
		start(pid, parent)
	}
	expect(30, 5)
	start(50, 5)
	delete(root, "proc/40/stat")
	expect(30, 5, 50)
	start(40, 20) // with the id of a stranger that has ended
	expect(30, 40, 5, 50)
}

func TestMemoryAndCgroup(t *testing.T) {
	root := fstest.MapFS{
		"proc/7/status":    file("Name:\tx\nVmHWM:\t   8 kB\nVmRSS:\t   4 kB\n"),
		"proc/self/cgroup": file("3:cpu,cpuacct:/a:b\n0::/c\n"),
	}
	if resident, peak := Memory(root, 7); resident != 4096 || peak != 8192 {
		t.Errorf("resident %d, peak %d", resident, peak)
	}
	for controller, want := range map[string]string{"cpu": "/a:b cpu,cpuacct true", "": "/c  true", "memory": "  false"} {
		path, hierarchy, ok := Cgroup(root, 0, controller)
		if got := fmt.Sprintf("%s %s %t", path, hierarchy, ok); got != want {
			t.Errorf("%q: %q, want %q", controller, got, want)
		}
	}
}
