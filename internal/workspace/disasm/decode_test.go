package disasm

import (
	"encoding/hex"
	"testing"
)

// These are what golang.org/x/arch gets wrong or lacks, and what an address is made from.
func TestDecode(t *testing.T) {
	const pc = 0x401010
	for _, c := range []struct {
		arch, code string
		want       Instruction
	}{
		{"amd64", "c5f877e960feffff", Instruction{Form: "VZEROUPPER", size: 3}},
		{"amd64", "c5fddb05f0ffffff", Instruction{Form: "VPAND @, Y0, Y0", size: 8, address: pc - 8}},
		{"amd64", "488b05f0ffffff", Instruction{Form: "MOVQ @, AX", Kind: Move, size: 7, address: pc - 9}},
		{"amd64", "660f1f440000", Instruction{Form: "NOPW 0(AX)(AX*1)", Kind: Nop, size: 6}},
		{"arm64", "0200e1f8", Instruction{Form: "LDADDALD R1, (R0), R2", size: 4}},
		{"arm64", "0380ff38", Instruction{Form: "SWPALB ZR, (R0), R3", size: 4}},
		{"arm64", "41fcfb88", Instruction{Form: "CASALW R27, (R2), R1", size: 4}},
		{"arm64", "1b0000b0", Instruction{Form: "ADRP @, R27", size: 4, address: 0x402000}},
		{"arm64", "a1ffffb4", Instruction{Form: "CBZ R1, @", Kind: Branch, size: 4, address: pc - 12}},
	} {
		code, _ := hex.DecodeString(c.code)
		if got := architectures[c.arch].decode(code, pc); got != c.want {
			t.Errorf("%s is %+v, want %+v", c.code, got, c.want)
		}
	}
}
