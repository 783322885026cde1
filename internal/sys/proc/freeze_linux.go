package proc

import (
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// longestStop bounds the wait for a thread that does not stop, such as one that may not be signalled.
const longestStop = time.Second

// freezeDescendants stops a process and its descendants, waits for that, and returns their ids.
// It adds the other processes that it meets to strangers, and does not look at those again.
func freezeDescendants(root int, strangers map[int]bool) (frozen []int) {
	if root <= 1 { // from which all processes descend
		return nil
	}
	var descends func(pid int) bool
	descends = func(pid int) bool {
		if pid == root || pid == 0 || strangers[pid] {
			return pid == root
		}
		p, ok := Find(pid)
		strangers[pid] = !ok || !descends(p.Parent)
		return !strangers[pid]
	}
	for start := time.Now(); time.Since(start) < longestStop; {
		// One that was still running may have started another.
		settled := true
		for _, pid := range ids("/proc") {
			if !slices.Contains(frozen, pid) && descends(pid) {
				_ = syscall.Kill(pid, syscall.SIGSTOP)
				frozen = append(frozen, pid)
				settled = settled && pid == root
			}
		}
		// A thread that sleeps in the kernel stops before it runs any more of the program.
		if settled && !slices.ContainsFunc(frozen, anyThreadRuns) {
			break
		}
		_, _, _ = syscall.Syscall(syscall.SYS_SCHED_YIELD, 0, 0, 0)
	}
	return frozen
}

func anyThreadRuns(pid int) bool {
	return slices.ContainsFunc(ids("/proc/"+strconv.Itoa(pid)+"/task"), func(thread int) bool {
		p, _ := Find(thread)
		return p.Running
	})
}

func ids(dir string) (ids []int) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if id, err := strconv.Atoi(entry.Name()); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}

func thawEach(pids []int) {
	for _, pid := range pids {
		_ = syscall.Kill(pid, syscall.SIGCONT)
	}
}
