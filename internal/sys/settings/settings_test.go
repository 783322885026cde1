package settings

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tare/tare/internal/sys/host/hosttest"
)

func everything() Request {
	return Request{Pin: true, Percent: 50, NoTurbo: true, NoSMT: true, NoASLR: true, Cores: "2"}
}

const childVariable = "TARE_TUNE_TEST_CHILD"

// TestMain doubles as a child that tunes and restores a fake machine, and is
// killed at a given step.
func TestMain(m *testing.M) {
	var root string
	var steps int
	if n, _ := fmt.Sscanf(os.Getenv(childVariable), "%d %q", &steps, &root); n != 2 {
		os.Exit(m.Run())
	}
	machine, k := fakeAt(root)
	k.step = func() {
		steps--
		if steps < 0 {
			fmt.Print("killed")
			self, _ := os.FindProcess(os.Getpid())
			self.Kill()
			select {}
		}
	}
	tuning, misses := machine.Apply(everything(), pid)
	fmt.Print(misses, tuning.Restore())
}

func killAt(step int, root string) (output string) {
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), fmt.Sprintf("%s=%d %q", childVariable, step, root))
	out, _ := cmd.CombinedOutput()
	return string(out)
}

func expectFiles(t *testing.T, k *fakeKernel, want hosttest.Tree) {
	t.Helper()
	if diff := cmp.Diff(want, hosttest.Read(t, k.root)); diff != "" {
		t.Fatalf("files (-want +got):\n%s", diff)
	}
}

func pinned(kHz string) hosttest.Tree {
	return hosttest.Tree{
		policy0 + "scaling_min_freq": kHz, policy0 + "scaling_max_freq": kHz,
		policy1 + "scaling_min_freq": kHz, policy1 + "scaling_max_freq": kHz,
	}
}

func TestApplyAndRestore(t *testing.T) {
	for name, test := range map[string]struct {
		tree     hosttest.Tree
		settings Request
		want     hosttest.Tree
	}{
		"perflock's default":                              {hosttest.Laptop(), Request{Pin: true, Percent: 90}, pinned("4000000")},
		"below the old lower limit":                       {hosttest.Laptop(), Request{Pin: true}, pinned("400000")},
		"nearest in the table, above the old upper limit": {hosttest.Desktop(), Request{Pin: true, Percent: 90}, pinned("3800000")},
		"already so":                                      {hosttest.Desktop(), Request{NoSMT: true}, nil},
		"AMD's turbo, off for one core already": {
			hosttest.Desktop().With(hosttest.Tree{policy1 + "boost": "0"}), Request{NoTurbo: true},
			hosttest.Tree{hosttest.CPU + "cpufreq/boost": "0", policy0 + "boost": "0"},
		},
		"turbo by policy alone": {hosttest.Desktop().Without("cpufreq/boost"), Request{NoTurbo: true}, hosttest.Tree{policy0 + "boost": "0", policy1 + "boost": "0"}},
		"everything": {hosttest.Laptop(), everything(), pinned("1400000").With(hosttest.Tree{
			noTurboFile: "1", smtFile: "off", aslrFile: "0", "sys/fs/cgroup/user/cgroup.procs": "",
			reserved + "/cgroup.procs": "42", reserved + "/cpuset.cpus": "2", reserved + "/cpuset.cpus.effective": "2", reserved + "/cpuset.cpus.partition": "root",
		})},
	} {
		t.Run(name, func(t *testing.T) {
			m, k, before := fake(t, test.tree)
			tuning, misses := m.Apply(test.settings, pid)
			if len(misses) > 0 {
				t.Errorf("not applied: %v", misses)
			}
			expectFiles(t, k, before.With(test.want))
			if err := tuning.Restore(); err != nil || m.journalled() {
				t.Errorf("Restore = %v; journal kept: %t", err, m.journalled())
			}
			expectFiles(t, k, before)
		})
	}
}

// A setting that did not take is reported, and leaves nothing half done.
func TestNotApplied(t *testing.T) {
	for name, test := range map[string]struct {
		tree         hosttest.Tree
		settings     Request
		deaf, locked string
		reason       string
		unavailable  bool
	}{
		"no boost file":       {tree: hosttest.Desktop().Without("boost"), settings: Request{NoTurbo: true}, unavailable: true},
		"no cpufreq":          {tree: hosttest.Guest(), settings: Request{Pin: true}, unavailable: true},
		"cgroup v1":           {tree: hosttest.Guest(), settings: Request{Cores: "1"}, unavailable: true},
		"every core":          {tree: hosttest.Laptop(), settings: Request{Cores: "0-2"}, unavailable: true},
		"no such core":        {tree: hosttest.Laptop(), settings: Request{Cores: "7"}, unavailable: true},
		"boost ignored":       {tree: hosttest.Desktop(), settings: Request{NoTurbo: true}, deaf: hosttest.CPU + "cpufreq/boost", reason: `boost reads "1" where 0`},
		"one limit ignored":   {tree: hosttest.Laptop(), settings: Request{Pin: true, Percent: 50}, deaf: policy1 + "scaling_max_freq", reason: `reads "4400000" where 2400000`},
		"turbo locked":        {tree: hosttest.Laptop(), settings: Request{NoTurbo: true}, locked: noTurboFile, reason: "write 1 to /" + noTurboFile},
		"partition refused":   {tree: hosttest.Laptop(), settings: Request{Cores: "2"}, deaf: reserved + "/cpuset.cpus.partition", reason: `reads "member"`},
		"too high":            {tree: hosttest.Laptop(), settings: Request{Pin: true, Percent: 101}, reason: "not between"},
		"not a list of cores": {tree: hosttest.Laptop(), settings: Request{Cores: "../x"}, reason: "not a list"},
	} {
		t.Run(name, func(t *testing.T) {
			m, k, before := fake(t, test.tree)
			k.deaf, k.locked = test.deaf, test.locked
			tuning, misses := m.Apply(test.settings, pid)
			if len(misses) != 1 || misses[0].Setting != test.settings.names()[0] || !strings.Contains(misses[0].Reason, test.reason) ||
				misses[0].Remedy == "" || misses[0].Unavailable != test.unavailable {
				t.Errorf("misses = %+v", misses)
			}
			expectFiles(t, k, before)
			if err := tuning.Restore(); err != nil {
				t.Error(err)
			}
		})
	}
}

// Wherever a run is killed, and then a second, the original values come back.
func TestKilledAtEachStep(t *testing.T) {
	changed := 0
	for step := 0; ; step++ {
		m, k, before := fake(t, hosttest.Laptop())
		out := killAt(step, k.root)
		if !strings.HasSuffix(out, "killed") {
			if out != "[] <nil>" || changed < 30 {
				t.Fatalf("after %d steps, %d of them with settings changed, the child said %q", step, changed, out)
			}
			expectFiles(t, k, before)
			return
		}
		if !cmp.Equal(before, hosttest.Read(t, k.root)) {
			changed++
		}
		// The second begins by restoring, and dies in that or in its own tuning.
		killAt(step, k.root)
		if !m.Abandoned() {
			t.Fatalf("step %d: no journal is left", step)
		}
		if found, err := m.Recover(); !found || err != nil || m.Abandoned() {
			t.Fatalf("step %d: Recover = %t, %v", step, found, err)
		}
		expectFiles(t, k, before)
	}
}

func TestLivingOwnerIsLeftAlone(t *testing.T) {
	m, k, before := fake(t, hosttest.Laptop())
	tuning, _ := m.Apply(Request{NoASLR: true}, pid)
	defer tuning.Restore()
	if _, err := m.Recover(); !errors.Is(err, ErrInUse) || m.Abandoned() {
		t.Errorf("Recover = %v; abandoned: %t", err, m.Abandoned())
	}
	if _, misses := m.Apply(Request{NoSMT: true}, pid); len(misses) != 1 {
		t.Errorf("a second Apply missed %v", misses)
	}
	expectFiles(t, k, before.With(hosttest.Tree{aslrFile: "0"}))
}

func TestFailedRestoreIsKept(t *testing.T) {
	m, k, before := fake(t, hosttest.Laptop())
	tuning, _ := m.Apply(Request{NoASLR: true, NoTurbo: true}, pid)
	k.deaf = aslrFile
	if err := tuning.Restore(); err == nil || !strings.Contains(err.Error(), "-restore") {
		t.Errorf("Restore = %v", err)
	}
	if _, misses := m.Apply(Request{NoSMT: true}, pid); len(misses) != 1 {
		t.Errorf("Apply over an unrestored journal missed %v", misses)
	}
	expectFiles(t, k, before.With(hosttest.Tree{aslrFile: "0"}))
	k.deaf = ""
	if _, err := m.Recover(); err != nil {
		t.Error(err)
	}
	expectFiles(t, k, before)
}

func TestJournalThatIsNotFollowed(t *testing.T) {
	for journal, want := range map[string]string{
		`{"version":1,"boot":"earlier","undo":[{"file":"` + aslrFile + `","value":"1"}]}`: "",
		`{"version":2}`: "version 2",
		`{"version":1,`: "delete it",
		`{"version":1,"boot":"first","undo":[{"file":"proc/loadavg","value":"1"}]}`:                            "no setting",
		`{"version":1,"boot":"first","undo":[{"file":"` + cpuDir + `/../../../../proc/loadavg","value":"1"}]}`: "no setting",
	} {
		m, k, before := fake(t, hosttest.Laptop())
		os.MkdirAll(m.Journal, 0o755)
		os.WriteFile(m.journalFile(), []byte(journal), 0o644)
		found, err := m.Recover()
		if found || (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) || m.journalled() != (want != "") {
			t.Errorf("%s: Recover = %t, %v", journal, found, err)
		}
		expectFiles(t, k, before)
	}
}

func TestNoChangeWithoutJournal(t *testing.T) {
	m, k, before := fake(t, hosttest.Laptop())
	m.Journal = os.Args[0]
	if _, misses := m.Apply(everything(), pid); len(misses) != 5 {
		t.Errorf("misses = %v", misses)
	}
	expectFiles(t, k, before)
}
