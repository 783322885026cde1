package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tare/tare/internal/sys/host"
	"github.com/tare/tare/internal/sys/procfs"
)

// Cores are reserved by making a cgroup the root of a cpuset partition, which
// takes its cores away from every other cgroup.
const (
	cgroupDir = "sys/fs/cgroup"
	reserved  = cgroupDir + "/tare"
)

func (m Machine) planCores(list string, pid int) (change, error) {
	// Turning the controller on is left to the machine's owner, because it could
	// not be turned off again once another cgroup had come to use it.
	enabled, err := m.read(cgroupDir + "/cgroup.subtree_control")
	switch {
	case err != nil:
		return change{}, absent{"reserving cores needs cgroup v2", "confine the command with taskset"}
	case !slices.Contains(strings.Fields(enabled), "cpuset"):
		return change{}, absent{"the cpuset controller is off",
			"as root, run echo +cpuset > /" + cgroupDir + "/cgroup.subtree_control"}
	}
	wanted, _ := host.ParseCores(list)
	available, err := m.read(cgroupDir + "/cpuset.cpus.effective")
	if err != nil {
		return change{}, err
	}
	all, _ := host.ParseCores(available)
	if len(wanted) >= len(all) || slices.ContainsFunc(wanted, func(core int) bool { return !slices.Contains(all, core) }) {
		return change{}, absent{fmt.Sprintf("the machine has cores %s, and needs one of them for itself", available),
			"name some of those"}
	}
	if _, err := fs.Stat(m.Kernel, reserved); err == nil {
		return change{}, fmt.Errorf("the cgroup /%s exists already", reserved)
	}
	home, _, ok := procfs.Cgroup(m.Kernel, pid, "")
	if !ok || pid == 0 {
		return change{}, fmt.Errorf("process %d is in no cgroup of version 2", pid)
	}
	home = path.Join(cgroupDir, path.Clean("/"+home))
	return change{
		undo: []entry{{File: reserved, Value: home, Cgroup: true}},
		make: func() error { return m.reserve(list, wanted, pid) },
	}, nil
}

func (m Machine) reserve(list string, cores []int, pid int) error {
	if err := m.Kernel.Mkdir(reserved); err != nil {
		return describe("create", reserved, err)
	}
	if err := m.write(reserved+"/cpuset.cpus", list); err != nil {
		return err
	}
	// The kernel accepts this even when it cannot comply, and says why on reading.
	if err := m.set(reserved+"/cpuset.cpus.partition", "root"); err != nil {
		return err
	}
	err := m.expect(reserved+"/cpuset.cpus.effective", list, func(got string) bool {
		granted, _ := host.ParseCores(got)
		return slices.Equal(granted, cores)
	})
	if err != nil {
		return err
	}
	id := strconv.Itoa(pid)
	if err := m.write(reserved+"/cgroup.procs", id); err != nil {
		return err
	}
	return m.expect(reserved+"/cgroup.procs", id, nil)
}

// dissolve moves the processes of a cgroup to home, and removes it.
func (m Machine) dissolve(group, home string) error {
	const tries = 20 // processes may fork while they are being moved
	for try := 0; ; try++ {
		members, _ := m.read(group + "/cgroup.procs")
		for pid := range strings.FieldsSeq(members) {
			// Home may have gone with the session that it belonged to.
			if m.write(home+"/cgroup.procs", pid) != nil {
				_ = m.write(cgroupDir+"/cgroup.procs", pid)
			}
		}
		// Removal gives the cores back too, but only some time later.
		_ = m.write(group+"/cpuset.cpus.partition", "member")
		switch err := m.Kernel.Rmdir(group); {
		case err == nil || errors.Is(err, fs.ErrNotExist):
			return nil
		case try == tries:
			return describe("remove", group, err)
		}
		time.Sleep(m.Patience / tries)
	}
}
