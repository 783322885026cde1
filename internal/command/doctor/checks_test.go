package doctor

import (
	"fmt"
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/tare/tare/internal/sys/host/hosttest"
)

type tree = hosttest.Tree

// examOf returns the exam of a machine with 8 cores, in whose second at rest some files changed.
func examOf(before, changed tree) exam {
	after := before.With(changed).FS()
	e := exam{root: after, cores: 8, start: observe(before.FS()), rested: observe(after)}
	e.rested.at = e.start.at.Add(time.Second)
	e.end = e.rested
	return e
}

func stat(pid int, name string, ticks, started int) tree {
	return tree{fmt.Sprintf("proc/%d/stat", pid): fmt.Sprintf("%d (%s) S 1 0 0 0 0 0 0 0 0 0 %d 0 0 0 0 0 1 0 %d", pid, name, ticks, started)}
}

func TestChecks(t *testing.T) {
	const policy = hosttest.CPU + "cpufreq/policy"
	laptop, desktop, guest := hosttest.Laptop(), hosttest.Desktop(), hosttest.Guest()
	withProcs := func(n int, e exam) exam { e.maxProcs = n; return e }
	self := os.Getpid()

	for name, test := range map[string]struct {
		exam exam
		want map[string]string // a pattern for "status: finding; remedy"
	}{
		"laptop": {examOf(laptop, nil), map[string]string{
			"governor": `^warning: powersave \(balance_power\).*tare lock`, "turbo": "^warning.*-no-turbo", "smt": "^warning.*-no-smt",
			"aslr": "^fine: on", "power": "^warning: on battery", "temperature": "^warning: 93°C", "throttling": "^warning.*boot is 13",
			"virtual machine": "^fine", "steal time": "^fine", "cpu quota": "^fine: none", "swap": "^fine: 1024 MiB", "busy processes": "^fine",
		}},
		"laptop, steadied": {examOf(laptop, tree{
			policy + "0/scaling_max_freq": "800000", policy + "1/scaling_max_freq": "800000", hosttest.CPU + "intel_pstate/no_turbo": "1",
			hosttest.CPU + "smt/active": "0", "sys/class/power_supply/BAT0/status": "Not charging", "proc/self/personality": "00040000",
		}), map[string]string{"governor": "^fine.*pinned", "turbo": "^fine", "smt": "^fine", "power": "^fine", "aslr": "^fine: off"}},
		"laptop, struggling": {examOf(laptop, tree{hosttest.CPU + "cpu1/thermal_throttle/core_throttle_count": "2", "proc/vmstat": "pswpin 5\npswpout 2"}),
			map[string]string{"throttling": "^warning: heat", "swap": "^warning.*7 pages"}},
		"a battery that does not say": {examOf(laptop.Without("status"), nil), map[string]string{"power": "^unknown"}},
		"desktop": {examOf(desktop, nil), map[string]string{
			"governor": "^fine", "turbo": "^warning", "smt": "^fine", "power": "^fine", "temperature": "^fine: 46°C", "throttling": "^unknown", "swap": "^fine: none",
		}},
		"one core differs":          {examOf(desktop, tree{policy + "1/scaling_governor": "ondemand"}), map[string]string{"governor": "^warning: ondemand and performance"}},
		"no boost file":             {examOf(desktop.Without("boost"), nil), map[string]string{"turbo": "^unknown"}},
		"siblings without a switch": {examOf(desktop.Without("smt"), tree{hosttest.CPU + "cpu0/topology/thread_siblings_list": "0,4"}), map[string]string{"smt": "^warning"}},
		"bare metal in a cloud":     {examOf(desktop, tree{"sys/class/dmi/id/sys_vendor": "Amazon EC2"}), map[string]string{"virtual machine": "^fine"}},
		"guest": {examOf(guest, nil), map[string]string{
			"governor": "^unknown", "turbo": "^unknown", "smt": "^unknown", "power": "^unknown", "temperature": "^unknown",
			"virtual machine": "^warning: yes, Amazon EC2", "steal time": `^warning: 10\.0%.*since boot`,
			"cpu quota": `^warning: 1\.5 cores, and GOMAXPROCS is 2 \(8 before Go 1\.25\).*GOMAXPROCS=1`,
		}},
		"guest, calm now":      {examOf(guest, tree{"proc/stat": "cpu 1700 0 200 5000 10 0 0 101"}), map[string]string{"steal time": "^fine: 0.1%.*just now"}},
		"guest, told no steal": {examOf(guest.With(tree{"proc/stat": "cpu 1 0 0 0 0 0 0 0"}), nil), map[string]string{"steal time": "^unknown"}},
		"guest on ARM":         {examOf(guest.Without("cpuinfo"), nil), map[string]string{"virtual machine": "^warning"}},
		"within the quota":     {withProcs(1, examOf(guest, nil)), map[string]string{"cpu quota": "^fine"}},
		"a parent's quota, v2": {withProcs(4, examOf(desktop, tree{
			"proc/self/cgroup": "0::/user/job", "sys/fs/cgroup/user/job/cpu.max": "600000 100000", "sys/fs/cgroup/user/cpu.max": "100000 50000",
		})), map[string]string{"cpu quota": "^warning: 2 cores, and GOMAXPROCS is 4:"}},
		"no cgroup mounted": {examOf(desktop.Without("sys/fs/cgroup"), nil), map[string]string{"cpu quota": "^unknown"}},
		"busy": {examOf(desktop.With(stat(self+1, "cc", 900, 1)).With(stat(self+2, "idle", 900, 1)).With(stat(self+3, "old", 900, 1)),
			stat(self+1, "cc", 960, 1).With(stat(self+4, "cc", 40, 2)).With(stat(self+3, "new", 30, 2)).With(tree{"proc/stat": "cpu 830 0 200 5000 10 0 0 0"})),
			map[string]string{"busy processes": "^warning: 1.3 cores in use: cc 100%, new 30%;"}},
		"busy, and hidden": {examOf(desktop, tree{"proc/stat": "cpu 830 0 200 5000 10 0 0 0"}), map[string]string{"busy processes": "^warning.*hidden"}},
		"busy with tare":   {examOf(desktop, stat(self, "tare", 50, 1).With(tree{"proc/stat": "cpu 750 0 200 5000 10 0 0 0"})), map[string]string{"busy processes": "^fine"}},
	} {
		for _, c := range test.exam.checks() {
			got := fmt.Sprintf("%s: %s; %s", c.Status, c.Message, c.Remedy)
			if !regexp.MustCompile(test.want[c.Name]).MatchString(got) || (c.Status == Warning) != (c.Remedy != "") {
				t.Errorf("%s: %s is %q, want %s", name, c.Name, got, test.want[c.Name])
			}
			delete(test.want, c.Name)
		}
		if len(test.want) > 0 {
			t.Errorf("%s: not checked: %v", name, test.want)
		}
	}
}

func TestNothingReadIsNothingFine(t *testing.T) {
	for _, c := range examOf(tree{}, nil).checks() {
		if c.Status != Unknown {
			t.Errorf("%+v", c)
		}
	}
}
