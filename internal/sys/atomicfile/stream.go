package atomicfile

import (
	"os"
	"regexp"
)

// descriptorPath matches the name of an open file of any process.
var descriptorPath = regexp.MustCompile(`^/(dev|proc/.+)/fd/\d+$`)

// IsStream reports whether path is something to add to, and never to replace: a
// device, a pipe, or by any name a file that this process was started with open for
// writing, such as the log that its standard output goes to.
func IsStream(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	if !info.Mode().IsRegular() || descriptorPath.MatchString(path) {
		return true
	}
	file := inherited(info)
	if file != nil {
		file.Close()
	}
	return file != nil
}

// openStream prefers the descriptor that was inherited. Whoever shares that then
// writes after what is written here, and not over it.
func openStream(path string) (*os.File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if file := inherited(info); file != nil {
		return file, nil
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
}
