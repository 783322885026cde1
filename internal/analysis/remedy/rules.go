package remedy

import (
	"slices"

	"github.com/tare/tare/internal/gosource"
	"github.com/tare/tare/internal/result"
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
		advice: result.Diagnostic{Code: "whole-file", Message: "reads all of its input into memory",
			Remedy: "stream it through a bufio.Scanner or a decoder, or read it once and keep the result"},
		concerns: time | memory,
		beneath:  []string{"os.ReadFile", "io.ReadAll", "io/fs.ReadFile"},
	}, {
		advice: result.Diagnostic{Code: "unbuffered-read", Message: "makes a system call for every read",
			Remedy: "if the reads are small, wrap the source in a bufio.Reader"},
		concerns: time,
		beneath:  []string{"os.(*File).Read", "net.(*conn).Read"},
		unless:   batched,
	}, {
		advice: result.Diagnostic{Code: "unbuffered-write", Message: "makes a system call for every write",
			Remedy: "wrap the destination in a bufio.Writer, and Flush it at the end"},
		concerns: time,
		beneath:  []string{"os.(*File).Write", "net.(*conn).Write"},
		unless:   batched,
	}, {
		advice: result.Diagnostic{Code: "compile", Message: "compiles a regular expression each time",
			Remedy: "compile it once, in a package-level variable"},
		concerns: time | memory,
		beneath:  []string{"regexp.compile", "regexp.Compile", "regexp.MustCompile"},
	}, {
		advice: result.Diagnostic{Code: "finalizer", Message: "gives objects finalizers or cleanups, which cost time to set and keep memory for another collection",
			Remedy: "release the resource with an explicit Close, or give one finalizer to an object that owns many"},
		concerns: time,
		beneath:  []string{"runtime.SetFinalizer", "runtime.AddCleanup"},
	}, {
		advice: result.Diagnostic{Code: "cgo", Message: "calls C, and each call has a fixed cost",
			Remedy: "if the calls are short, do more work in each, or write that part in Go"},
		concerns: time,
		beneath:  []string{"runtime.cgocall"},
		unless:   []string{"syscall.", "net.", "os/user."}, // Windows makes system calls that way
	}, {
		advice: result.Diagnostic{Code: "defer", Message: "defers calls that the compiler cannot expand in place, as it cannot in a loop",
			Remedy: "make the call directly, or move the body of the loop into a function of its own"},
		concerns: time | memory,
		beneath:  []string{"runtime.deferproc", "runtime.deferreturn", "runtime.newdefer", "runtime.popDefer", "runtime.(*_panic)."},
		unless:   []string{"runtime.gopanic"},
		written:  func(s gosource.Statement) bool { return s.Defers },
	}, {
		advice: result.Diagnostic{Code: "marshal", Message: "makes a new buffer for each encoding",
			Remedy: "encode with a json.Encoder, straight into the destination or into a buffer that you reuse"},
		concerns: memory,
		beneath:  []string{"encoding/json.Marshal"},
	}, {
		advice: result.Diagnostic{Code: "format", Message: "formats through package fmt",
			Remedy: "use strconv's Append functions on a buffer that you reuse"},
		concerns: time | memory,
		beneath:  []string{"fmt.Sprint"},
	}, {
		advice: result.Diagnostic{Code: "concatenation", Message: "concatenates strings in a loop, copying all the text so far each time",
			Remedy: "write to a strings.Builder, and Grow it first if you know the size"},
		concerns: time | memory,
		beneath:  []string{"runtime.concatstring"},
		written:  accumulates,
		only:     accumulates,
	}, {
		advice: result.Diagnostic{Code: "concatenation", Message: "concatenates strings, which makes a new one each time",
			Remedy: "append the parts to a buffer that you reuse; for a map key, use a struct of the parts"},
		concerns: time | memory,
		beneath:  []string{"runtime.concatstring"},
	}, {
		advice: result.Diagnostic{Code: "map-key", Message: "copies bytes into a string to use as a map key",
			Remedy: "m[string(b)] copies nothing when it only looks up; keep pointers as the values, and store only keys that are new"},
		concerns: time | memory,
		beneath:  conversions(),
		written:  keys,
		only:     keys,
	}, {
		advice: result.Diagnostic{Code: "conversion", Message: "converts between string and slice, which copies",
			Remedy: "keep the data in one form; packages bytes and strings have the same functions"},
		concerns: time | memory,
		beneath:  conversions(),
		written:  calls("string", "[]byte", "[]rune"),
	}, {
		advice: result.Diagnostic{Code: "split", Message: "splits text into a new slice",
			Remedy: "take the parts with Cut, or range over SplitSeq"},
		concerns: time | memory,
		beneath:  []string{"strings.genSplit", "bytes.genSplit"},
	}, {
		advice: result.Diagnostic{Code: "map-growth", Message: "grows a map, rehashing it as it goes",
			Remedy: "give make the expected size, or clear the map and use it again"},
		concerns: time | memory,
		beneath:  mapGrowth(),
		written:  func(s gosource.Statement) bool { return s.Stores && !calls("append", "make", "new")(s) },
	}, {
		advice: result.Diagnostic{Code: "buffer-growth", Message: "grows a buffer, copying it as it goes",
			Remedy: "Grow it to the final size first, or Reset one buffer and use it again"},
		concerns: time | memory,
		beneath:  []string{"bytes.growSlice", "bytes.(*Buffer).grow"},
	}, {
		advice: result.Diagnostic{Code: "buffer-growth", Message: "grows a strings.Builder, copying it as it goes",
			Remedy: "Grow it to the final size first"},
		concerns: memory,
		beneath:  []string{"strings.(*Builder).Write"},
	}, {
		advice: result.Diagnostic{Code: "slice-growth", Message: "grows a slice, copying it as it goes",
			Remedy: "make it with the capacity that it will need, or append to s[:0] of one that you keep"},
		concerns: time | memory,
		beneath:  sliceGrowth(),
		written:  calls("append"),
	}, {
		advice: result.Diagnostic{Code: "buffer", Message: "makes a new buffer each time",
			Remedy: "keep one and reuse it, or take it from a sync.Pool"},
		concerns: time | memory,
		beneath:  []string{"bufio.NewReader", "bufio.NewWriter", "compress/flate.NewWriter", "compress/flate.NewReader"},
		called:   "runtime.makeslice",
		written:  func(s gosource.Statement) bool { return s.MakesSlice },
	}, {
		advice: result.Diagnostic{Code: "lock", Message: "contends for a lock",
			Remedy: "do less while holding it, split it by key, or use an atomic value or a sync.RWMutex"},
		concerns: waiting,
		beneath:  locks(),
	}, {
		advice: result.Diagnostic{Code: "lock", Message: "spins and sleeps on a contended lock",
			Remedy: "do less while holding it, split it by key, or use an atomic value"},
		concerns: time,
		beneath:  []string{"sync.(*Mutex).lockSlow", "sync.(*Mutex).unlockSlow", "internal/sync.(*Mutex).lockSlow", "internal/sync.(*Mutex).unlockSlow"},
	}, {
		advice: result.Diagnostic{Code: "channel", Message: "hands work over on a channel",
			Remedy: "give the channel a buffer, or send larger pieces of work"},
		concerns: time | waiting,
		beneath:  channels(),
	}, {
		advice: result.Diagnostic{Code: "sleep", Message: "sleeps",
			Remedy: "wait for the event itself, on a channel or a sync.Cond"},
		concerns: waiting,
		beneath:  []string{"time.Sleep"},
	}}
}
