package program

import (
	"encoding/json"
	"os"
	"os/exec"
	"strconv"
	"time"

	"github.com/tare/tare/internal/proc"
)

// launcherName, as the first argument, turns any program that links this package
// into a launcher. That happens at init so that it holds for test binaries too.
// The rest are a count, a file for input, variables as JSON, and the command.
const launcherName = "tare-launcher"

func init() {
	if len(os.Args) < 5 || os.Args[0] != launcherName {
		return
	}
	// The variables are not the launcher's own, which GODEBUG=gctrace=1 would set talking.
	var env []string
	_ = json.Unmarshal([]byte(os.Args[3]), &env)
	var total usage
	shrink()
	for n, _ := strconv.Atoi(os.Args[1]); total.Runs < n && total.Failure == ""; {
		u, err := runOnce(os.Args[4:], env, os.Args[2])
		if total.add(u); err != nil {
			total.Failure = err.Error()
		}
	}
	total.Floor = ownPeak()
	_ = json.NewEncoder(os.Stdout).Encode(total)
	os.Exit(0)
}

func runOnce(args, env []string, stdin string) (usage, error) {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), os.Stderr
	if stdin != "" {
		file, err := os.Open(stdin)
		if err != nil {
			return usage{}, err
		}
		defer file.Close()
		cmd.Stdin = file
	}
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return usage{}, err
	}
	state := cmd.ProcessState
	return usage{Runs: 1, Wall: time.Since(start), User: state.UserTime(), System: state.SystemTime(), Peaks: proc.PeakMemory(state)}, nil
}
