package settings

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/tare/tare/internal/sys/host"
)

const (
	cpuDir   = "sys/devices/system/cpu"
	aslrFile = "proc/sys/kernel/randomize_va_space"
)

func (m Machine) planFrequency(percent int) (change, error) {
	policies := host.Policies(m.Kernel)
	if len(policies) == 0 {
		return change{}, absent{"this machine has no cpufreq driver, as is usual in a virtual one", "give -governor none"}
	}
	var limits []string
	for _, p := range policies {
		limits = append(limits, p+"/scaling_min_freq", p+"/scaling_max_freq")
	}
	old, err := m.remember(limits...)
	apply := func() error {
		for _, p := range policies {
			if err := m.pin(p, percent); err != nil {
				return err
			}
		}
		return nil
	}
	return change{undo: old, make: apply}, err
}

// frequencyStep is how finely, in kHz, a driver with no table of frequencies can set one.
const frequencyStep = 100_000

// pin sets both limits of a policy to one frequency. It reads the range only
// now, as that shrinks when turbo goes off.
func (m Machine) pin(policy string, percent int) error {
	lowest, errLowest := m.number(policy + "/cpuinfo_min_freq")
	highest, errHighest := m.number(policy + "/cpuinfo_max_freq")
	upper, errUpper := m.number(policy + "/scaling_max_freq")
	if err := cmp.Or(errLowest, errHighest, errUpper); err != nil {
		return err
	}
	// Some releases of intel_pstate leave turbo in the range when it is off.
	if off, _ := m.read(noTurboFile); off == "1" {
		if base, err := m.number(policy + "/base_frequency"); err == nil && base > lowest {
			highest = min(highest, base)
		}
	}
	target := lowest + (highest-lowest)*percent/100
	distance := func(to int) int { return max(to-target, target-to) }
	table, _ := m.read(policy + "/scaling_available_frequencies")
	var offered []int
	for field := range strings.FieldsSeq(table) {
		if f, err := strconv.Atoi(field); err == nil {
			offered = append(offered, f)
		}
	}
	slices.Sort(offered)
	if len(offered) > 0 {
		target = slices.MinFunc(offered, func(a, b int) int { return cmp.Compare(distance(a), distance(b)) })
	}

	// The lower limit may never pass the upper.
	files := []string{policy + "/scaling_min_freq", policy + "/scaling_max_freq"}
	if target > upper {
		slices.Reverse(files)
	}
	value := strconv.Itoa(target)
	rounded := func(got string) bool {
		f, err := strconv.Atoi(got)
		return err == nil && distance(f) < frequencyStep
	}
	for _, file := range files {
		if err := m.write(file, value); err != nil {
			return err
		}
	}
	return cmp.Or(m.expect(files[0], value, rounded), m.expect(files[1], value, rounded))
}

func (m Machine) number(name string) (int, error) {
	text, err := m.read(name)
	if err != nil {
		return 0, err
	}
	n, err := strconv.Atoi(text)
	return n, describe("read", name, err)
}

const noTurboFile = cpuDir + "/intel_pstate/no_turbo"

func (m Machine) planTurbo() (change, error) {
	switches := host.TurboSwitches(m.Kernel)
	if len(switches) == 0 {
		return change{}, absent{"the frequency driver has no switch for it",
			"turn it off in the firmware's set-up; amd-pstate-epp has a switch from Linux 6.11"}
	}
	if host.Turbo(m.Kernel) == host.Off {
		return change{}, nil
	}
	var files []string
	for _, s := range switches {
		files = append(files, s.File)
	}
	old, err := m.remember(files...)
	apply := func() error {
		for _, s := range switches {
			// The switch for all cores comes first, and may have moved the others.
			if now, _ := m.read(s.File); now == s.Off {
				continue
			}
			if err := m.set(s.File, s.Off); err != nil {
				return err
			}
		}
		return nil
	}
	return change{undo: old, make: apply}, err
}

func (m Machine) planSMT() (change, error) {
	const control = cpuDir + "/smt/control"
	old, err := m.read(control)
	switch {
	case old == "off" || old == "forceoff" || old == "notsupported" || host.SMT(m.Kernel) == host.Off:
		return change{}, nil
	case old == "notimplemented" || errors.Is(err, fs.ErrNotExist):
		return change{}, absent{"the kernel has no switch for it", "turn it off in the firmware's set-up"}
	case err != nil:
		return change{}, err
	}
	c := change{undo: []entry{{File: control, Value: old}}, make: func() error { return m.set(control, "off") }}
	// Turning SMT on again also wakes the siblings that someone had put offline.
	cores, _ := fs.Glob(m.Kernel, cpuDir+"/cpu[0-9]*/online")
	for _, file := range cores {
		if online, _ := m.read(file); online == "0" {
			c.undo = append(c.undo, entry{File: file, Value: online})
		}
	}
	return c, nil
}

func (m Machine) planASLR() (change, error) {
	old, err := m.remember(aslrFile)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return change{}, absent{"the kernel has no switch for it", "run the command under setarch -R"}
	case err != nil || old[0].Value == "0":
		return change{}, err
	}
	return change{undo: old, make: func() error { return m.set(aslrFile, "0") }}, nil
}
