//go:build ignore

// This file is laid over the linker's package ld, so that tare can say where each
// function goes. ../linker.go has the calls patched into data.go, and
// describes the protocol.
//
// It must compile with Go 1.23 and later.

package ld

import (
	"bytes"
	"cmd/link/internal/loader"
	"encoding/binary"
	"fmt"
	"os"
	"sort"
	"strings"
)

var tare struct {
	offsets map[loader.Sym]uint64
	first   loader.Sym
	origin  uint64
}

// tareArrange runs before functions get their addresses. It lists them for tare,
// and puts them in the order that tare answers with.
func tareArrange(ctxt *Link) {
	ldr, functions := ctxt.loader, ctxt.Textp
	// The build id comes first, and C code stays in one piece after it.
	for len(functions) > 0 {
		if s := functions[0]; ldr.SymName(s) != "go:buildid" && ldr.SubSym(s) == 0 && !ldr.AttrSubSymbol(s) {
			break
		}
		functions = functions[1:]
	}

	var survey bytes.Buffer
	for _, s := range functions {
		align := max(ldr.SymAlign(s), int32(Funcalign))
		fmt.Fprintf(&survey, "%d %d %d %q\n", ldr.SymType(s), ldr.SymSize(s), align, ldr.SymName(s))
	}
	if err := os.WriteFile(*flagOutfile+".survey", survey.Bytes(), 0o644); err != nil {
		Exitf("%v", err)
	}
	os.Stdout.Write([]byte{0})
	tareAwaitOrder(ctxt)

	order, err := os.ReadFile(*flagOutfile + ".order")
	if err != nil || len(order) != 8+8*len(functions) {
		Exitf("the order does not fit these %d functions: %v", len(functions), err)
	}
	// The variables lie after the build information.
	shift, offsets := binary.LittleEndian.Uint64(order), order[8:]
	strdata["runtime.modinfo"] = strings.Replace(strdata["runtime.modinfo"], "\nbuild\t-compiler=",
		"\nbuild\ttare.padding="+strings.Repeat("x", int(shift))+"\nbuild\t-compiler=", 1)

	tare.offsets = make(map[loader.Sym]uint64, len(functions))
	for i, s := range functions {
		tare.offsets[s] = binary.LittleEndian.Uint64(offsets[8*i:])
	}
	sort.Slice(functions, func(i, j int) bool { return tare.offsets[functions[i]] < tare.offsets[functions[j]] })
	tare.first = functions[0]
	// An external linker must keep the place of each function in its cache line.
	text := Segtext.Sections[0]
	text.Align = max(text.Align, 64)
}

func tareAwaitOne() {
	if _, err := os.Stdin.Read(make([]byte, 1)); err != nil {
		Exit(2)
	}
}

// tareAddress returns the address of s, given the next one that is free. Only a
// trampoline, which the linker adds later, can have taken the planned one.
func tareAddress(s loader.Sym, free uint64) uint64 {
	offset, planned := tare.offsets[s]
	if !planned {
		return free
	}
	if s == tare.first {
		tare.origin = uint64(Rnd(int64(free), 4096))
	}
	return max(free, tare.origin+offset)
}
