package settings

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/tare/tare/internal/sys/host/hosttest"
)

// A fakeKernel gives a tree of ordinary files the habits of the real ones.
type fakeKernel struct {
	folder
	// step is called before and after each change.
	step func()
	// deaf names a file that accepts writes and ignores them, and locked one that refuses them.
	deaf, locked string
}

const (
	policy0 = hosttest.CPU + "cpufreq/policy0/"
	policy1 = hosttest.CPU + "cpufreq/policy1/"
	smtFile = hosttest.CPU + "smt/control"
	pid     = 42
)

func fakeAt(root string) (Machine, *fakeKernel) {
	m := At(root)
	k := &fakeKernel{folder: m.Kernel.(folder), step: func() {}}
	m.Kernel, m.Patience = k, 0
	return m, k
}

// fake returns a machine with one process in it, and its files as they begin.
func fake(t *testing.T, tree hosttest.Tree) (Machine, *fakeKernel, hosttest.Tree) {
	tree = tree.With(hosttest.Tree{"proc/42/cgroup": "0::/user", "sys/fs/cgroup/user/cgroup.procs": "42"})
	m, k := fakeAt(tree.Write(t))
	return m, k, tree
}

func (k *fakeKernel) get(name string) string {
	data, _ := fs.ReadFile(k.FS, name)
	return strings.TrimSpace(string(data))
}

func (k *fakeKernel) put(name, value string) error {
	return os.WriteFile(filepath.Join(k.root, name), []byte(value+"\n"), 0o644)
}

func (k *fakeKernel) offline(name string) bool {
	return strings.HasPrefix(name, policy1) && k.get(smtFile) == "off"
}

// Open shows no limit above the base frequency while turbo is off.
func (k *fakeKernel) Open(name string) (fs.File, error) {
	if k.offline(name) {
		return nil, syscall.EBUSY
	}
	if limit, _ := strconv.Atoi(k.get(name)); path.Base(name) == "scaling_max_freq" && k.get(noTurboFile) == "1" {
		return fstest.MapFS{"f": {Data: []byte(strconv.Itoa(min(limit, 2400000)))}}.Open("f")
	}
	return k.FS.Open(name)
}

func (k *fakeKernel) Write(name, value string) error {
	k.step()
	defer k.step()
	dir, n := path.Dir(name)+"/", func(text string) int { n, _ := strconv.Atoi(text); return n }
	if _, err := fs.Stat(k.FS, name); err != nil {
		return err
	}
	switch base := path.Base(name); {
	case name == k.deaf:
		return nil
	case name == k.locked:
		return syscall.EPERM
	case k.offline(name):
		return syscall.EBUSY
	case base == "scaling_min_freq" && n(value) > n(k.get(dir+"scaling_max_freq")),
		base == "scaling_max_freq" && n(value) < n(k.get(dir+"scaling_min_freq")):
		return syscall.EINVAL
	case name == smtFile && value == "on":
		k.put(hosttest.CPU+"cpu3/online", "1")
	case name == hosttest.CPU+"cpufreq/boost":
		k.put(policy0+"boost", value)
		k.put(policy1+"boost", value)
	case base == "cpuset.cpus":
		k.put(name+".effective", value)
	case base == "cgroup.procs":
		k.put("sys/fs/cgroup/user/cgroup.procs", "")
		k.put(reserved+"/cgroup.procs", "")
	}
	return k.put(name, value)
}

func (k *fakeKernel) Mkdir(name string) error {
	k.step()
	defer k.step()
	files := hosttest.Tree{"cgroup.procs": "", "cpuset.cpus": "", "cpuset.cpus.effective": "0-2", "cpuset.cpus.partition": "member"}
	return os.CopyFS(filepath.Join(k.root, name), files.FS())
}

func (k *fakeKernel) Rmdir(name string) error {
	k.step()
	defer k.step()
	if k.get(name+"/cgroup.procs") != "" {
		return syscall.EBUSY
	}
	return os.RemoveAll(filepath.Join(k.root, name))
}
