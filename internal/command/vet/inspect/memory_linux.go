package inspect

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// residentBeneath returns the resident bytes of all the descendants of this process.
func residentBeneath() uint64 {
	var pages uint64
	for _, pid := range descendants("self") {
		statm, _ := os.ReadFile("/proc/" + pid + "/statm") // it may have ended
		if fields := strings.Fields(string(statm)); len(fields) > 1 {
			resident, _ := strconv.ParseUint(fields[1], 10, 64)
			pages += resident
		}
	}
	return pages * uint64(os.Getpagesize())
}

func descendants(pid string) []string {
	var pids []string
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			pids = append(append(pids, child), descendants(child)...)
		}
	}
	return pids
}
