package counters

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/tare/tare/internal/sys/procfs"
)

const available = true

// open opens an event that counts user space in the programs that the calling thread starts
// from now on, with all their threads and children.
func open(e Event) (fd int, err error) {
	attributes := unix.PerfEventAttr{
		Type: e.Type, Config: e.Config,
		Read_format: unix.PERF_FORMAT_TOTAL_TIME_ENABLED | unix.PERF_FORMAT_TOTAL_TIME_RUNNING,
		Bits: unix.PerfBitDisabled | unix.PerfBitEnableOnExec | unix.PerfBitInherit |
			unix.PerfBitExcludeKernel | unix.PerfBitExcludeHv | unix.PerfBitExcludeGuest,
	}
	attributes.Size = uint32(unsafe.Sizeof(attributes))
	return unix.PerfEventOpen(&attributes, 0, -1, -1, unix.PERF_FLAG_FD_CLOEXEC)
}

// read returns a reading of zero if it fails, which is that of an event that never ran.
func read(fd int) (r Reading) {
	var data [unsafe.Sizeof(r)]byte
	_, _ = unix.Read(fd, data[:])
	_, _ = binary.Decode(data[:], binary.NativeEndian, &r)
	return r
}

// Try returns why an event cannot be opened, if it cannot.
func Try(e Event) Refusal {
	fd, err := open(e)
	if err != nil {
		return explain(err, procfs.Root())
	}
	unix.Close(fd)
	return Refusal{}
}

// mostParanoid is the highest perf_event_paranoid at which a user may count their own processes.
const mostParanoid = 2

// explain interprets an error from perf_event_open.
func explain(err error, root fs.FS) Refusal {
	paranoid, _ := strconv.Atoi(procfs.Read(root, "proc/sys/kernel/perf_event_paranoid"))
	filtered := strings.Contains(procfs.Read(root, "proc/self/status"), "Seccomp:\t2")
	denied := errors.Is(err, fs.ErrPermission)
	switch {
	case errors.Is(err, unix.ENOENT), errors.Is(err, unix.EOPNOTSUPP), errors.Is(err, unix.ENODEV):
		return Refusal{
			"the kernel finds no such hardware counters (PMU), as in most virtual machines",
			"measure on bare metal, or have the hypervisor expose the PMU",
		}
	case filtered && (errors.Is(err, unix.EPERM) || errors.Is(err, unix.ENOSYS)):
		return Refusal{"a seccomp filter refuses perf_event_open", "allow that call, as docker run --cap-add PERFMON does"}
	case denied && paranoid > mostParanoid:
		return Refusal{"kernel.perf_event_paranoid is " + strconv.Itoa(paranoid), "run sudo sysctl kernel.perf_event_paranoid=2"}
	case denied:
		return Refusal{"a security policy refuses perf_event_open", "allow it in SELinux or AppArmor, or grant CAP_PERFMON"}
	}
	return Refusal{"perf_event_open: " + err.Error(), "use a kernel with CONFIG_PERF_EVENTS, and see whether perf stat works"}
}
