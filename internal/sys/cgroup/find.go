package cgroup

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tare/tare/internal/sys/procfs"
)

// folders are one group's, by controller. In version 2 they are all the same. In
// version 1, usage is empty if cpuacct is not mounted.
type folders struct{ cpu, usage, memory string }

func (f folders) join(name string) folders {
	if f.usage != "" {
		f.usage = filepath.Join(f.usage, name)
	}
	return folders{filepath.Join(f.cpu, name), f.usage, filepath.Join(f.memory, name)}
}

func (f folders) distinct() []string {
	dirs := slices.DeleteFunc([]string{f.cpu, f.usage, f.memory}, func(dir string) bool { return dir == "" })
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

func (f folders) make() error {
	for _, dir := range f.distinct() {
		if err := os.Mkdir(dir, 0o755); err != nil {
			return err
		}
	}
	return nil
}

// find returns the folders of the groups that this process is in.
func find(root string) (own folders, unified bool, err error) {
	own = folders{folderOf(root, "cpu"), folderOf(root, "cpuacct"), folderOf(root, "memory")}
	if own.cpu != "" && own.memory != "" {
		return own, false, nil
	}
	dir := folderOf(root, "")
	if dir == "" {
		return own, false, errors.New("this system has no control groups for CPU and memory")
	}
	return folders{dir, dir, dir}, true, nil
}

// folderOf returns the folder of this process's group for a controller of
// version 1, or for none in version 2. It is empty if there is none.
func folderOf(root, controller string) string {
	lists := func(list string) bool { return slices.Contains(strings.Split(list, ","), controller) }
	group, _, _ := procfs.Cgroup(os.DirFS(root), 0, controller)
	unescape := strings.NewReplacer(`\040`, " ", `\134`, `\`).Replace
	for line := range strings.Lines(read(root, "proc/self/mountinfo")) {
		// The line is "id parent device top point ... - type source options". In a
		// container, top is the container's own group.
		before, after, _ := strings.Cut(line, " - ")
		mount, kind := strings.Fields(before), strings.Fields(after)
		if len(mount) < 5 || len(kind) < 3 || !(kind[0] == "cgroup2" && controller == "" || kind[0] == "cgroup" && lists(kind[2])) {
			continue
		}
		rel, err := filepath.Rel(unescape(mount[3]), group)
		if err == nil && filepath.IsLocal(rel) && !strings.HasPrefix(group, "/..") {
			return filepath.Join(root, unescape(mount[4]), rel)
		}
	}
	return ""
}
