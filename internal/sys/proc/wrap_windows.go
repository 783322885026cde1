package proc

import (
	"os"
	"os/exec"
	"syscall"
)

func endingSignals() []os.Signal { return []os.Signal{os.Interrupt, syscall.SIGTERM} }

// Run runs cmd, and returns its exit status. The console signals it directly.
func (w *Wrapper) Run(cmd *exec.Cmd) (int, error) {
	err := cmd.Run()
	if cmd.ProcessState == nil {
		return 0, err
	}
	return cmd.ProcessState.ExitCode(), nil
}
