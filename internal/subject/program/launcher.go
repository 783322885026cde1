package program

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"time"

	"github.com/tare/tare/internal/sys/proc"
)

// launcherName, as the first argument, turns any program that links this package
// into a launcher. That happens at init so that it holds for test binaries too.
// The rest are a count, a file for input, variables as JSON, a policy for descendants, and the command.
const launcherName = "tare-launcher"

func init() {
	if len(os.Args) < 6 || os.Args[0] != launcherName {
		return
	}
	// The variables are not the launcher's own, which GODEBUG=gctrace=1 would set talking.
	var env []string
	_ = json.Unmarshal([]byte(os.Args[3]), &env)
	var total usage
	proc.AdoptOrphans()
	fmt.Println(os.Getpid()) // for tare to pause it by
	shrink()
	for n, _ := strconv.Atoi(os.Args[1]); len(total.Runs) < n && total.Failure == ""; {
		u, err := runOnce(os.Args[5:], env, os.Args[2], policy(os.Args[4]))
		total.add(u)
		if err != nil {
			total.Failure = err.Error()
		}
	}
	total.Floor = ownPeak()
	_ = json.NewEncoder(os.Stdout).Encode(total)
	os.Exit(0)
}

func runOnce(args, env []string, stdin string, descendants policy) (usage, error) {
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
	// Some programs do less when they find that their output is /dev/null.
	output, theirs, err := os.Pipe()
	if err != nil {
		return usage{}, err
	}
	cmd.Stdout = theirs
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		defer output.Close()
		drain(output)
	}()

	start := time.Now()
	err = cmd.Start()
	theirs.Close()
	if err == nil {
		err = cmd.Wait()
	}
	if err != nil {
		return usage{}, err
	}
	u := usage{Runs: []proc.Interval{proc.Since(start)}}
	state := cmd.ProcessState
	u.User, u.System, u.Peaks = state.UserTime(), state.SystemTime(), proc.PeakMemory(state)
	u.ReadDisk = proc.ReadDisk(state)
	if descendants != leaveThem {
		u.awaitDescendants(start, drained, descendants)
	}
	return u, nil
}

// drain reads all that a pipe gives, as much at a time as one can hold.
func drain(pipe io.Reader) {
	buffer := drainBuffers.Get().(*[64 << 10]byte)
	defer drainBuffers.Put(buffer)
	for {
		if _, err := pipe.Read(buffer[:]); err != nil {
			return
		}
	}
}

// drainBuffers keeps the launcher small: its own peak is the least that a program can show.
var drainBuffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}
