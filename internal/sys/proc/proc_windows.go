package proc

import (
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Reaper and Keeper are never started on Windows.
var Reaper, Keeper Mode

// Inherit passes file to the program that cmd will start, and returns the
// descriptor or handle by which that program knows it.
func Inherit(cmd *exec.Cmd, file *os.File) (uintptr, error) {
	handle := file.Fd()
	err := windows.SetHandleInformation(windows.Handle(handle), windows.HANDLE_FLAG_INHERIT, windows.HANDLE_FLAG_INHERIT)
	attr := attributes(cmd)
	attr.AdditionalInheritedHandles = append(attr.AdditionalInheritedHandles, syscall.Handle(handle))
	return handle, err
}

// CanFreeze says that Freeze has an effect.
const CanFreeze = false

// Freeze does nothing: Windows has no documented way to stop a process.
func Freeze(pid int) {}

// Thaw undoes Freeze.
func Thaw(pid int) {}

// Detach puts the program that cmd will start beyond the console's signals.
func Detach(cmd *exec.Cmd) { attributes(cmd).CreationFlags |= windows.CREATE_NEW_PROCESS_GROUP }

func attributes(cmd *exec.Cmd) *syscall.SysProcAttr {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	return cmd.SysProcAttr
}

func start(cmd *exec.Cmd) (kill func(), err error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, fmt.Errorf("create a job object: %w", err)
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		Detach(cmd)
		err = cmd.Start()
	}
	if err != nil {
		windows.CloseHandle(job)
		return nil, err
	}
	// If the process cannot join the job, it alone can still be killed.
	_ = cmd.Process.WithHandle(func(process uintptr) {
		_ = windows.AssignProcessToJobObject(job, windows.Handle(process))
	})
	return sync.OnceFunc(func() {
		windows.CloseHandle(job)
		_ = cmd.Process.Kill()
	}), nil
}

// PeakMemory returns 0, since it is unknown here.
func PeakMemory(*os.ProcessState) uint64 { return 0 }

// ReadDisk returns false, since it is unknown here.
func ReadDisk(*os.ProcessState) bool { return false }

func endingSignals() []os.Signal { return []os.Signal{os.Interrupt, syscall.SIGTERM} }

// Run runs cmd, and returns its exit status. The console signals it directly.
func (w *Wrapper) Run(cmd *exec.Cmd) (int, error) {
	err := cmd.Run()
	if cmd.ProcessState == nil {
		return 0, err
	}
	return cmd.ProcessState.ExitCode(), nil
}
