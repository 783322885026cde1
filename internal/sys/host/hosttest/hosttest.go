// Package hosttest makes the /sys and /proc of imaginary machines.
package hosttest

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

// CPU starts the names of the processor's files.
const CPU = "sys/devices/system/cpu/"

// A Tree is the text of files, by name.
type Tree map[string]string

// Laptop returns an Intel laptop on its battery, with cgroup v2. Cores 0 and 1
// are siblings, as are 2 and 3; core 3 is offline.
func Laptop() Tree {
	return common().With(policies(Tree{
		"scaling_driver": "intel_pstate", "scaling_governor": "powersave", "energy_performance_preference": "balance_power",
		"cpuinfo_min_freq": "400000", "cpuinfo_max_freq": "4400000", "base_frequency": "2400000",
		"scaling_min_freq": "800000", "scaling_max_freq": "4400000",
	})).With(Tree{
		"proc/cpuinfo":                "model name\t: Lap 7\nflags\t\t: fpu ht",
		CPU + "intel_pstate/no_turbo": "0",
		CPU + "smt/control":           "on", CPU + "smt/active": "1",
		CPU + "cpu1/online": "1", CPU + "cpu2/online": "1", CPU + "cpu3/online": "0",
		CPU + "cpu0/thermal_throttle/core_throttle_count": "2", CPU + "cpu0/thermal_throttle/package_throttle_count": "10",
		CPU + "cpu1/thermal_throttle/core_throttle_count": "1", CPU + "cpu1/thermal_throttle/package_throttle_count": "10",

		"sys/class/power_supply/AC/type": "Mains", "sys/class/power_supply/AC/online": "0",
		"sys/class/power_supply/BAT0/type": "Battery", "sys/class/power_supply/BAT0/status": "Discharging",
		"sys/class/hwmon/hwmon0/name": "nvme", "sys/class/hwmon/hwmon0/temp1_input": "99000",
		"sys/class/hwmon/hwmon1/name":        "coretemp",
		"sys/class/hwmon/hwmon1/temp1_input": "88000", "sys/class/hwmon/hwmon1/temp2_input": "93000",
		"proc/meminfo": "MemAvailable: 4000000 kB\nSwapTotal: 2097152 kB\nSwapFree: 1048576 kB",
	})
}

// Desktop returns an AMD machine whose driver has a table of frequencies, with
// cgroup v2 and a wireless mouse.
func Desktop() Tree {
	return common().With(policies(Tree{
		"scaling_driver": "acpi-cpufreq", "scaling_governor": "performance", "boost": "1",
		"cpuinfo_min_freq": "2200000", "cpuinfo_max_freq": "3800000", "scaling_available_frequencies": "3800000 2800000 2200000",
		"scaling_min_freq": "2200000", "scaling_max_freq": "2800000",
	})).With(Tree{
		"proc/cpuinfo":        "model name\t: Desk 9\nflags\t\t: fpu svm",
		CPU + "cpufreq/boost": "1",
		CPU + "smt/control":   "notsupported", CPU + "smt/active": "0",

		"sys/class/power_supply/mouse/type": "Battery", "sys/class/power_supply/mouse/scope": "Device",
		"sys/class/power_supply/mouse/status": "Discharging",
		"sys/class/hwmon/hwmon0/name":         "k10temp", "sys/class/hwmon/hwmon0/temp1_input": "45500",
	})
}

// Guest returns a container with a quota of cgroup v1, in a virtual machine.
func Guest() Tree {
	return common().Without("sys/fs/cgroup").With(Tree{
		"proc/cpuinfo":                "model name\t: Cloud 3\nflags\t\t: fpu hypervisor",
		"sys/class/dmi/id/sys_vendor": "Amazon EC2", "sys/class/dmi/id/product_name": "m7i.large",
		CPU + "smt/control": "notsupported", CPU + "smt/active": "0",
		"proc/stat":        "cpu  700 0 200 5000 10 0 0 100 0 0",
		"proc/self/cgroup": "4:cpu,cpuacct:/docker/abc\n3:cpuset:/docker/abc\n0::/",
		"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "150000", "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000",
	})
}

func common() Tree {
	return Tree{
		"proc/sys/kernel/osrelease": "6.12.0", "proc/sys/kernel/random/boot_id": "first", "proc/sys/kernel/randomize_va_space": "2",
		"proc/stat": "cpu  700 0 200 5000 10 0 0 0 0 0", "proc/loadavg": "0.25 0.10 0.05 1/100 42",
		"proc/meminfo": "MemAvailable: 4000000 kB\nSwapTotal: 0 kB\nSwapFree: 0 kB", "proc/vmstat": "pswpin 0\npswpout 0",
		"proc/self/cgroup":                 "0::/user",
		"sys/fs/cgroup/cgroup.controllers": "cpuset cpu", "sys/fs/cgroup/cgroup.subtree_control": "cpuset cpu",
		"sys/fs/cgroup/cpuset.cpus.effective": "0-2", "sys/fs/cgroup/cgroup.procs": "",
		"sys/fs/cgroup/user/cpu.max": "max 100000",
	}
}

func policies(files Tree) Tree {
	t := make(Tree)
	for name, text := range files {
		t[CPU+"cpufreq/policy0/"+name], t[CPU+"cpufreq/policy1/"+name] = text, text
	}
	return t
}

// With returns a copy of t with some files added or replaced.
func (t Tree) With(files Tree) Tree {
	t = maps.Clone(t)
	maps.Copy(t, files)
	return t
}

// Without returns a copy of t without the files whose names hold part.
func (t Tree) Without(part string) Tree {
	t = maps.Clone(t)
	maps.DeleteFunc(t, func(name, _ string) bool { return strings.Contains(name, part) })
	return t
}

// FS returns t in memory.
func (t Tree) FS() fs.FS {
	root := make(fstest.MapFS)
	for name, text := range t {
		root[name] = &fstest.MapFile{Data: []byte(text + "\n")}
	}
	return root
}

// Write puts t in a temporary folder, and returns that.
func (t Tree) Write(tb testing.TB) (root string) {
	tb.Helper()
	root = tb.TempDir()
	if err := os.CopyFS(root, t.FS()); err != nil {
		tb.Fatal(err)
	}
	return root
}

// Read returns the files in the sys and proc folders of root.
func Read(tb testing.TB, root string) Tree {
	tb.Helper()
	t := make(Tree)
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !strings.HasPrefix(name, "sys/") && !strings.HasPrefix(name, "proc/") {
			return err
		}
		data, err := os.ReadFile(filepath.Join(root, name))
		t[name] = strings.TrimSpace(string(data))
		return err
	})
	if err != nil {
		tb.Fatal(err)
	}
	return t
}
