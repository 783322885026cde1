package lock

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"

	"github.com/tare/tare/internal/sys/settings"
)

const (
	dirVariable    = "TARE_LOCK_DIR"
	socketVariable = "TARE_LOCK_SOCKET"
	rootVariable   = "TARE_SYSROOT"
	holdVariable   = "TARE_LOCK_HOLD" // the name of an ancestor's ticket
)

// A Place is where the parts of one lock are.
type Place struct {
	Dir    string // the queue
	Socket string // where a daemon would listen
	Root   string // above /sys, /proc and the journal

	// Private says that this is not the lock that all users of Root share, and
	// so gives no right to touch its settings unasked.
	Private bool
}

// Here returns the lock that the environment names: by default, the machine's.
// A queue elsewhere takes the socket with it, and another root takes both.
func Here() Place {
	p := Place{Dir: defaultDir(), Socket: "/var/run/perflock.socket", Root: "/"}
	root, dir := os.Getenv(rootVariable), os.Getenv(dirVariable)
	if root != "" {
		p = Place{Dir: filepath.Join(root, "tmp", "tare-lock"), Socket: filepath.Join(root, p.Socket), Root: root}
	}
	if dir != "" && filepath.Clean(dir) != p.Dir {
		p.Dir, p.Socket, p.Private = dir, filepath.Join(dir, "socket"), root == ""
	}
	p.Socket = cmp.Or(os.Getenv(socketVariable), p.Socket)
	return p
}

// Machine returns the settings that the lock guards.
func (p Place) Machine() settings.Machine { return settings.At(p.Root) }

// defaultDir avoids os.TempDir where it can, as that differs between users.
func defaultDir() string {
	parent := "/tmp"
	if runtime.GOOS == "windows" {
		parent = os.Getenv("ProgramData")
	}
	if info, err := os.Stat(parent); err != nil || !info.IsDir() {
		parent = os.TempDir()
	}
	return filepath.Join(parent, "tare-lock")
}
