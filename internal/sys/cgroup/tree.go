package cgroup

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/tare/tare/internal/sys/procfs"
)

const (
	prefix   = "tare-macro-" // and then the id of the process
	ownLeaf  = "-self"       // follows the name of a tree
	patience = 5 * time.Second
)

// A Tree is the group that holds all that one run makes.
type Tree struct {
	top     folders
	unified bool
	made    atomic.Int64

	dismiss func() // the cleaner, if there is one
}

// Open makes a tree in the file system at root, and removes those that dead runs
// left. Its error says why limits cannot be applied.
func Open(root string) (_ *Tree, err error) {
	own, unified, err := find(root)
	if err != nil {
		return nil, err
	}
	for _, dir := range own.distinct() {
		sweep(root, dir)
	}
	t := &Tree{top: own.join(fmt.Sprintf("%s%d-%04x", prefix, os.Getpid(), rand.N(1<<16))), unified: unified}
	err = t.top.make()
	if err == nil && unified {
		err = delegate(own.cpu, t.top.cpu)
	}
	if err != nil {
		_ = t.Close()
		return nil, err
	}
	return t, nil
}

// delegate makes the controllers of version 2 available beneath top.
func delegate(own, top string) error {
	has := func(file string) bool {
		listed := strings.Fields(read(own, file))
		return slices.Contains(listed, "cpu") && slices.Contains(listed, "memory")
	}
	self := strconv.Itoa(os.Getpid())
	switch {
	case has("cgroup.subtree_control"):
	case !has("cgroup.controllers"):
		return fmt.Errorf("the cpu and memory controllers were not delegated to %s", own)
	case read(own, "cgroup.procs") != self:
		return fmt.Errorf("tare shares the group %s with other processes", own)
	default:
		// A group that hands its controllers down may hold no process itself.
		if err := os.Mkdir(top+ownLeaf, 0o755); err != nil {
			return err
		}
		if err := write(top+ownLeaf, "cgroup.procs", self); err != nil {
			return err
		}
		if err := write(own, "cgroup.subtree_control", "+cpu +memory"); err != nil {
			return err
		}
	}
	return write(top, "cgroup.subtree_control", "+cpu +memory")
}

// Close removes the tree, and undoes all that Open did.
func (t *Tree) Close() error {
	if t.dismiss != nil {
		t.dismiss()
	}
	return dismantle(t.top.distinct())
}

// dismantle removes the folders of a tree. If its maker had stepped aside into a
// leaf, this process steps back.
func dismantle(tops []string) error {
	err := removeAll(tops, patience)
	own, leaf := filepath.Dir(tops[0]), tops[0]+ownLeaf
	if _, missing := os.Stat(leaf); missing != nil {
		return err
	}
	err = errors.Join(err, write(own, "cgroup.subtree_control", "-cpu -memory"))
	for pid := range strings.FieldsSeq(read(leaf, "cgroup.procs")) {
		_ = write(own, "cgroup.procs", pid) // it may have ended
	}
	return errors.Join(err, removeAll([]string{leaf}, patience))
}

// sweep removes the trees in dir whose makers are gone.
func sweep(root, dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		rest, ours := strings.CutPrefix(entry.Name(), prefix)
		pid, _, _ := strings.Cut(rest, "-")
		if !ours || pid == strconv.Itoa(os.Getpid()) {
			continue
		}
		if _, err := os.Stat(filepath.Join(root, "proc", pid)); errors.Is(err, fs.ErrNotExist) {
			_ = removeAll([]string{filepath.Join(dir, entry.Name())}, 0) // it may be another user's
		}
	}
}

// removeAll removes groups and those beneath them. It waits a while for those
// whose processes are still dying.
func removeAll(dirs []string, wait time.Duration) error {
	var errs []error
	for _, dir := range dirs {
		// The files of a group cannot be removed, and go with it.
		err := os.RemoveAll(dir)
		for end := time.Now().Add(wait); err != nil && time.Now().Before(end); err = os.RemoveAll(dir) {
			if cause := syscall.Rmdir(dir); errors.Is(cause, fs.ErrPermission) || errors.Is(cause, syscall.EROFS) {
				break
			}
			time.Sleep(10 * time.Millisecond)
		}
		if _, missing := os.Stat(dir); missing == nil {
			errs = append(errs, fmt.Errorf("the control group %s could not be removed: %w", dir, err))
		}
	}
	return errors.Join(errs...)
}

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
