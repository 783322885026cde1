package remedy

import (
	"slices"

	"github.com/tare/tare/internal/gosource"
)

func sliceGrowth() []string { return []string{"runtime.growslice"} }

func mapGrowth() []string {
	const maps = "internal/runtime/maps."
	return []string{
		maps + "(*table).rehash", maps + "(*table).grow", maps + "(*table).split", maps + "(*Map).growTo",
		"runtime.hashGrow", "runtime.growWork", "runtime.evacuate", // before Go 1.24
	}
}

func conversions() []string {
	return []string{"runtime.slicebytetostring", "runtime.stringtoslicebyte", "runtime.stringtoslicerune", "runtime.slicerunetostring"}
}

func locks() []string {
	return []string{"sync.(*Mutex).", "sync.(*RWMutex).", "internal/sync.(*Mutex)."}
}

func channels() []string {
	return []string{"runtime.chansend", "runtime.chanrecv", "runtime.selectgo"}
}

func calls(names ...string) func(gosource.Statement) bool {
	return func(s gosource.Statement) bool {
		return slices.ContainsFunc(s.Calls, func(call string) bool { return slices.Contains(names, call) })
	}
}

// rules returns the patterns, the most particular first.
func rules() []rule {
	keys := func(s gosource.Statement) bool { return s.Keys }
	accumulates := func(s gosource.Statement) bool { return s.Accumulates && s.InLoop }
	batched := []string{"bufio.", "io.Copy", "io.copyBuffer", "os.WriteFile", "net/http."}
	return []rule{{
		Advice: Advice{"whole-file", "reads all of its input into memory",
			"stream it through a bufio.Scanner or a decoder, or read it once and keep the result"},
		concerns: time | memory,
		beneath:  []string{"os.ReadFile", "io.ReadAll", "io/fs.ReadFile"},
	}, {
		Advice: Advice{"unbuffered-read", "makes a system call for every read",
			"if the reads are small, wrap the source in a bufio.Reader"},
		concerns: time,
		beneath:  []string{"os.(*File).Read", "net.(*conn).Read"},
		unless:   batched,
	}, {
		Advice: Advice{"unbuffered-write", "makes a system call for every write",
			"wrap the destination in a bufio.Writer, and Flush it at the end"},
		concerns: time,
		beneath:  []string{"os.(*File).Write", "net.(*conn).Write"},
		unless:   batched,
	}, {
		Advice: Advice{"compile", "compiles a regular expression each time",
			"compile it once, in a package-level variable"},
		concerns: time | memory,
		beneath:  []string{"regexp.compile", "regexp.Compile", "regexp.MustCompile"},
	}, {
		Advice: Advice{"finalizer", "gives objects finalizers or cleanups, which cost time to set and keep memory for another collection",
			"release the resource with an explicit Close, or give one finalizer to an object that owns many"},
		concerns: time,
		beneath:  []string{"runtime.SetFinalizer", "runtime.AddCleanup"},
	}, {
		Advice: Advice{"cgo", "calls C, and each call has a fixed cost",
			"if the calls are short, do more work in each, or write that part in Go"},
		concerns: time,
		beneath:  []string{"runtime.cgocall"},
		unless:   []string{"syscall.", "net.", "os/user."}, // Windows makes system calls that way
	}, {
		Advice: Advice{"defer", "defers calls that the compiler cannot expand in place, as it cannot in a loop",
			"make the call directly, or move the body of the loop into a function of its own"},
		concerns: time | memory,
		beneath:  []string{"runtime.deferproc", "runtime.deferreturn", "runtime.newdefer", "runtime.popDefer", "runtime.(*_panic)."},
		unless:   []string{"runtime.gopanic"},
		written:  func(s gosource.Statement) bool { return s.Defers },
	}, {
		Advice: Advice{"marshal", "makes a new buffer for each encoding",
			"encode with a json.Encoder, straight into the destination or into a buffer that you reuse"},
		concerns: memory,
		beneath:  []string{"encoding/json.Marshal"},
	}, {
		Advice: Advice{"format", "formats through package fmt",
			"use strconv's Append functions on a buffer that you reuse"},
		concerns: time | memory,
		beneath:  []string{"fmt.Sprint"},
	}, {
		Advice: Advice{"concatenation", "concatenates strings in a loop, copying all the text so far each time",
			"write to a strings.Builder, and Grow it first if you know the size"},
		concerns: time | memory,
		beneath:  []string{"runtime.concatstring"},
		written:  accumulates,
		only:     accumulates,
	}, {
		Advice: Advice{"concatenation", "concatenates strings, which makes a new one each time",
			"append the parts to a buffer that you reuse; for a map key, use a struct of the parts"},
		concerns: time | memory,
		beneath:  []string{"runtime.concatstring"},
	}, {
		Advice: Advice{"map-key", "copies bytes into a string to use as a map key",
			"m[string(b)] copies nothing when it only looks up; keep pointers as the values, and store only keys that are new"},
		concerns: time | memory,
		beneath:  conversions(),
		written:  keys,
		only:     keys,
	}, {
		Advice: Advice{"conversion", "converts between string and slice, which copies",
			"keep the data in one form; packages bytes and strings have the same functions"},
		concerns: time | memory,
		beneath:  conversions(),
		written:  calls("string", "[]byte", "[]rune"),
	}, {
		Advice: Advice{"split", "splits text into a new slice",
			"take the parts with Cut, or range over SplitSeq"},
		concerns: time | memory,
		beneath:  []string{"strings.genSplit", "bytes.genSplit"},
	}, {
		Advice: Advice{"map-growth", "grows a map, rehashing it as it goes",
			"give make the expected size, or clear the map and use it again"},
		concerns: time | memory,
		beneath:  mapGrowth(),
		written:  func(s gosource.Statement) bool { return s.Stores && !calls("append", "make", "new")(s) },
	}, {
		Advice: Advice{"buffer-growth", "grows a buffer, copying it as it goes",
			"Grow it to the final size first, or Reset one buffer and use it again"},
		concerns: time | memory,
		beneath:  []string{"bytes.growSlice", "bytes.(*Buffer).grow"},
	}, {
		Advice: Advice{"buffer-growth", "grows a strings.Builder, copying it as it goes",
			"Grow it to the final size first"},
		concerns: memory,
		beneath:  []string{"strings.(*Builder).Write"},
	}, {
		Advice: Advice{"slice-growth", "grows a slice, copying it as it goes",
			"make it with the capacity that it will need, or append to s[:0] of one that you keep"},
		concerns: time | memory,
		beneath:  sliceGrowth(),
		written:  calls("append"),
	}, {
		Advice: Advice{"buffer", "makes a new buffer each time",
			"keep one and reuse it, or take it from a sync.Pool"},
		concerns: time | memory,
		beneath: []string{
			"runtime.makeslice", "bufio.NewReader", "bufio.NewWriter", "compress/flate.NewWriter", "compress/flate.NewReader",
		},
		written: func(s gosource.Statement) bool { return s.MakesSlice },
	}, {
		Advice: Advice{"lock", "contends for a lock",
			"do less while holding it, split it by key, or use an atomic value or a sync.RWMutex"},
		concerns: waiting,
		beneath:  locks(),
	}, {
		Advice: Advice{"lock", "spins and sleeps on a contended lock",
			"do less while holding it, split it by key, or use an atomic value"},
		concerns: time,
		beneath:  []string{"sync.(*Mutex).lockSlow", "sync.(*Mutex).unlockSlow", "internal/sync.(*Mutex).lockSlow", "internal/sync.(*Mutex).unlockSlow"},
	}, {
		Advice: Advice{"channel", "hands work over on a channel",
			"give the channel a buffer, or send larger pieces of work"},
		concerns: time | waiting,
		beneath:  channels(),
	}, {
		Advice: Advice{"sleep", "sleeps",
			"wait for the event itself, on a channel or a sync.Cond"},
		concerns: waiting,
		beneath:  []string{"time.Sleep"},
	}}
}
