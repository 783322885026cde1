package host

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Hypervisor returns a name for what runs this virtual machine, or nothing on
// a real one.
func Hypervisor(root fs.FS) (name string, known bool) {
	// An x86 processor says so itself. That outranks the firmware, whose
	// vendor is the same on a cloud's bare machines.
	flags := strings.Fields(field(head(root, "proc/cpuinfo"), "flags"))
	flagged := slices.Contains(flags, "hypervisor")
	if len(flags) > 0 && !flagged {
		return "", true
	}
	product := read(root, "sys/class/dmi/id/product_name")
	firmware := read(root, "sys/class/dmi/id/sys_vendor") + " " + product
	for _, mark := range []string{"KVM", "QEMU", "VMware", "VirtualBox", "Xen", "Parallels", "Amazon EC2", "Google Compute Engine", "Virtual Machine", "Apple Virtualization"} {
		if strings.Contains(firmware, mark) && !strings.Contains(product, ".metal") {
			return strings.TrimSpace(firmware), true
		}
	}
	name = read(root, "sys/hypervisor/type")
	if name != "" || flagged {
		return cmp.Or(name, "unnamed"), true
	}
	return "", false
}

// Quota returns how many cores' worth of time the cgroups of this process
// allow it, or zero for no limit.
func Quota(root fs.FS) (cores float64, known bool) {
	for _, dir := range cgroups(root, "cpu") {
		quota, period, modern := strings.Cut(read(root, dir+"/cpu.max"), " ")
		if !modern {
			quota, period = read(root, dir+"/cpu.cfs_quota_us"), read(root, dir+"/cpu.cfs_period_us")
		}
		q, _ := finite(quota)
		p, _ := finite(period)
		switch {
		case q >= 1 && p >= 1:
			cores, known = min(cmp.Or(cores, q/p), q/p), true
		case quota == "max" || quota == "-1":
			known = true
		case quota == "" && read(root, dir+"/cgroup.controllers") != "":
			known = true // the root has no cpu.max, nor has a cgroup without the controller
		}
	}
	return cores, known
}

// cgroups returns the folders in which a controller's limits on this process
// may lie: its own cgroup's, and those above. In a container some do not exist,
// as the mount shows only a part of the tree.
func cgroups(root fs.FS, controller string) []string {
	var mount, group string
	for line := range strings.Lines(read(root, "proc/self/cgroup")) {
		switch parts := strings.SplitN(strings.TrimSpace(line), ":", 3); {
		case len(parts) < 3:
		case slices.Contains(strings.Split(parts[1], ","), controller):
			mount, group = "sys/fs/cgroup/"+parts[1], parts[2]
			if _, err := fs.Stat(root, mount); err != nil {
				mount = "sys/fs/cgroup/" + controller
			}
		case parts[1] == "" && mount == "":
			mount, group = "sys/fs/cgroup", parts[2]
		}
	}
	if mount == "" {
		return nil
	}
	var dirs []string
	for group = path.Clean("/" + group); group != "/"; group = path.Dir(group) {
		dirs = append(dirs, mount+group)
	}
	return append(dirs, mount)
}
