package layout

import (
	"time"

	"github.com/tare/tare/internal/store/cache"
	"github.com/tare/tare/internal/workspace/gocmd"
)

// These are from a virtual machine with two cores, and serve only to tell a user what to expect.
const (
	linkTimePerMiB = 30 * time.Millisecond
	linkerTime     = 8 * time.Second
)

// LinkTime returns about how long a layout of b takes.
func LinkTime(b *gocmd.Binary) time.Duration { return time.Duration(b.Size) * linkTimePerMiB >> 20 }

// LinkerTime returns about how long it will take to build the linker that matches the layouts of b, if the cache lacks it.
func LinkerTime(b *gocmd.Binary, store *cache.Cache) time.Duration {
	if _, built := cachedLinker(b.Link.Go, store); built {
		return 0
	}
	return linkerTime
}
