package layout

import (
	"bufio"
	"context"
	"encoding/binary"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/tare/tare/internal/store/cache"
	"github.com/tare/tare/internal/sys/awake"
	"github.com/tare/tare/internal/sys/proc"
	"github.com/tare/tare/internal/workspace/gocmd"
)

// An arranger is a linker's process that has read one binary's packages, and
// writes layouts of it on demand.
//
// The process lists the functions in OUTPUT.survey and prints a zero byte. On
// reading one, it takes OUTPUT.order, which has 64 bits for the shift of the data
// and for the offset of each function, and writes the binary to OUTPUT. Then it
// either prints another zero byte and goes on, or exits, and is started again
// when needed.
type arranger struct {
	linker linker
	binary *gocmd.Binary
	forks  bool // one process may serve many layouts

	output  string
	tree    *proc.Tree // nil when none is running
	orders  *os.File
	replies *os.File
	said    *gocmd.Output
	startup time.Duration
}

func newArranger(l linker, b *gocmd.Binary, stays bool) (*arranger, error) {
	dir, err := os.MkdirTemp(filepath.Dir(b.Path), "arranger")
	return &arranger{linker: l, binary: b, forks: canFork && stays, output: filepath.Join(dir, filepath.Base(b.Path))}, err
}

// survey returns the binary's functions, in the order that a knows them by.
func (a *arranger) survey(ctx context.Context) ([]function, error) {
	if err := a.start(ctx); err != nil {
		return nil, err
	}
	text, err := os.ReadFile(a.output + ".survey")
	if err != nil {
		return nil, err
	}
	return parseSurvey(string(text))
}

// layout returns the path of the binary, which has the given index in p, in the layout of a seed.
func (a *arranger) layout(ctx context.Context, p *plan, index, seed int, store *cache.Cache) (string, error) {
	recipe := []string{filepath.Base(string(a.linker)), p.digest, strconv.Itoa(seed)}
	return relink(a.binary, recipe, store, func(path string) error {
		order, err := binary.Append(nil, binary.LittleEndian, append([]uint64{uint64(dataShift(seed))}, p.offsets(index, seed)...))
		if err == nil {
			err = os.WriteFile(a.output+".order", order, 0o644)
		}
		if err != nil {
			return err
		}
		if err = a.link(ctx); err != nil && a.forks && ctx.Err() == nil {
			a.forks = false
			err = a.link(ctx)
		}
		if err != nil {
			return err
		}
		return os.Rename(a.output, path)
	})
}

// link has the binary written in the order that is on file.
func (a *arranger) link(ctx context.Context) error {
	if err := a.start(ctx); err != nil {
		return err
	}
	// If the process is gone, await says so.
	_, _ = a.orders.Write([]byte{0})
	if a.forks {
		// A copy that needed a thread that it lacks would wait for ever.
		var cancel context.CancelFunc
		ctx, cancel = awake.WithTimeout(ctx, 10*time.Second+20*a.startup)
		defer cancel()
	}
	return a.await(ctx)
}

func (a *arranger) start(ctx context.Context) error {
	if a.tree != nil {
		return nil
	}
	theirOrders, orders, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirOrders.Close()
	replies, theirReplies, err := os.Pipe()
	if err != nil {
		orders.Close()
		return err
	}
	a.orders, a.replies, a.said = orders, replies, new(gocmd.Output)
	cmd := a.binary.Link.Command(string(a.linker), a.said, "-o", a.output)
	cmd.Stdin, cmd.Stdout = theirOrders, theirReplies
	if a.forks {
		cmd.Env = append(cmd.Env, "TARE_FORK=1", "GOMAXPROCS=1", "GOGC=off", "GOMEMLIMIT=off",
			"GODEBUG=asyncpreemptoff=1,updatemaxprocs=0")
	}
	began := awake.Now()
	a.tree, err = proc.Start(cmd)
	theirReplies.Close()
	if err != nil {
		a.stop()
		return err
	}
	if err = a.await(ctx); err == nil && a.tree == nil {
		err = gocmd.ErrNewGo
	}
	a.startup = awake.Since(began)
	return err
}

// await waits until the process prints a zero byte, or ends.
func (a *arranger) await(ctx context.Context) error {
	defer context.AfterFunc(ctx, a.tree.Kill)()
	// The linker may print other things, if it was given -v.
	if _, err := bufio.NewReader(a.replies).ReadBytes(0); err == nil {
		return nil
	}
	err := a.tree.Wait()
	a.stop()
	if err != nil && ctx.Err() == nil {
		return linkError(a.binary, err, a.said)
	}
	return context.Cause(ctx)
}

// stop ends the process, if one is running.
func (a *arranger) stop() {
	if a.tree != nil {
		a.tree.Kill()
	}
	a.tree = nil
	a.orders.Close()
	a.replies.Close()
}
