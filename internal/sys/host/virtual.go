package host

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tare/tare/internal/sys/procfs"
)

// Hypervisor returns a name for what runs this virtual machine, or nothing on
// a real one.
func Hypervisor(root fs.FS) (name string, known bool) {
	// An x86 processor says so itself. That outranks the firmware, whose
	// vendor is the same on a cloud's bare machines.
	flags := strings.Fields(procfs.CPUInfo(root, "flags"))
	flagged := slices.Contains(flags, "hypervisor")
	if len(flags) > 0 && !flagged {
		return "", true
	}
	product := procfs.Read(root, "sys/class/dmi/id/product_name")
	firmware := procfs.Read(root, "sys/class/dmi/id/sys_vendor") + " " + product
	for _, mark := range []string{
		"KVM", "QEMU", "VMware", "VirtualBox", "Xen", "Parallels",
		"Amazon EC2", "Google Compute Engine", "Virtual Machine", "Apple Virtualization",
	} {
		if strings.Contains(firmware, mark) && !strings.Contains(product, ".metal") {
			return strings.TrimSpace(firmware), true
		}
	}
	name = procfs.Read(root, "sys/hypervisor/type")
	if name != "" || flagged {
		return cmp.Or(name, "unnamed"), true
	}
	return "", false
}

// Quota returns how many cores' worth of time the cgroups of this process
// allow it, or zero for no limit.
func Quota(root fs.FS) (cores float64, known bool) {
	for _, dir := range cgroups(root, "cpu") {
		quota, period, modern := strings.Cut(procfs.Read(root, dir+"/cpu.max"), " ")
		if !modern {
			quota, period = procfs.Read(root, dir+"/cpu.cfs_quota_us"), procfs.Read(root, dir+"/cpu.cfs_period_us")
		}
		q, _ := finite(quota)
		p, _ := finite(period)
		switch {
		case q >= 1 && p >= 1:
			cores, known = min(cmp.Or(cores, q/p), q/p), true
		case quota == "max" || quota == "-1":
			known = true
		case quota == "" && procfs.Read(root, dir+"/cgroup.controllers") != "":
			known = true // the root has no cpu.max, nor has a cgroup without the controller
		}
	}
	return cores, known
}

// cgroups returns the folders in which a controller's limits on this process
// may lie: its own cgroup's, and those above. In a container some do not exist,
// as the mount shows only a part of the tree.
func cgroups(root fs.FS, controller string) []string {
	const top = "sys/fs/cgroup"
	group, hierarchy, ok := procfs.Cgroup(root, 0, controller)
	mount := top + "/" + hierarchy
	if !ok {
		group, _, ok = procfs.Cgroup(root, 0, "")
		mount = top
	} else if _, err := fs.Stat(root, mount); err != nil {
		mount = top + "/" + controller
	}
	if !ok {
		return nil
	}
	var dirs []string
	for group = path.Clean("/" + group); group != "/"; group = path.Dir(group) {
		dirs = append(dirs, mount+group)
	}
	return append(dirs, mount)
}
