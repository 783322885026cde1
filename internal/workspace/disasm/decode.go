package disasm

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/arch/arm64/arm64asm"
	"golang.org/x/arch/x86/x86asm"
)

// Address stands for an address in the Form of an instruction.
const Address = "@"

// An Instruction is one of a function's. Nothing in it depends on where the linker put things.
type Instruction struct {
	Offset int    // from the function's entry
	Form   string // in the syntax of go tool objdump, with Address for any address
	Kind   Kind

	// The address is a Target, or is so far Within a Symbol, or else is that of something nameless.
	Target int // an offset in the same function, or -1
	Symbol string
	Within uint64

	// In code that was inlined, these are of the innermost function.
	File string
	Line int

	size    int
	address uint64
}

// A Kind is what an instruction does.
type Kind int

// The kinds.
const (
	Other   Kind = iota
	Unknown      // it could not be decoded, and its Form gives the bytes
	Nop
	Move // a load, a store or a copy
	Compare
	Divide
	Branch // a jump on a condition
	Jump
	Call
	Return
)

// Transfers reports whether the next instruction to run may be another than the one that follows.
func (k Kind) Transfers() bool { return k >= Branch }

type architecture struct {
	quantum int // the size of the shortest instruction
	decode  func(code []byte, pc uint64) Instruction
}

var architectures = map[string]architecture{"amd64": {1, decodeAMD64}, "arm64": {4, decodeARM64}}

// kinds tells a kind by the start of a Form, on both architectures. The first that matches counts.
var kinds = []struct {
	Kind
	*regexp.Regexp
}{
	{Move, regexp.MustCompile(`^([FV]?MOV|F?(LD|ST)P)`)},
	{Compare, regexp.MustCompile(`^(CMP[BWLQ]?|CMNW?|TEST[BWLQ]?|TSTW?) `)},
	{Call, regexp.MustCompile(`^CALL `)},
	{Jump, regexp.MustCompile(`^JMP `)},
	{Branch, regexp.MustCompile(`^(J[A-Z]+|LOOP[A-Z]*|B[A-Z]{2}|[CT]BN?ZW?) (.*, )?` + Address + `$`)},
	{Return, regexp.MustCompile(`^RET\b`)},
	{Nop, regexp.MustCompile(`^(\w+ )?NOO?P[WLQ]?\b`)},
	{Divide, regexp.MustCompile(`^V?[FISU]?DIV`)},
}

func newInstruction(form string, size int, address uint64) Instruction {
	in := Instruction{Form: form, size: size, address: address}
	for _, kind := range kinds {
		if kind.MatchString(form) {
			in.Kind = kind.Kind
			break
		}
	}
	return in
}

func unknown(code []byte) Instruction {
	return Instruction{Form: fmt.Sprintf("? %x", code), Kind: Unknown, size: len(code)}
}

var (
	lastOperand     = regexp.MustCompile(`\S+$`)
	relativeOperand = regexp.MustCompile(`[-\w]+\((IP|PC)\)`)
	bareOperand     = regexp.MustCompile(` -?0x\w+(,|$)`)
)

func decodeAMD64(code []byte, pc uint64) Instruction {
	inst, err := x86asm.Decode(code, 64)
	if err != nil || inst.Op == 0 {
		return unknown(nil)
	}
	if inst.Op == x86asm.VZEROUPPER || inst.Op == x86asm.VZEROALL {
		// The decoder takes what follows the opcode for operands, and these have none.
		const opcode = 0x77
		inst.Len = bytes.IndexByte(code, opcode) + 1
	}
	form, next := x86asm.GoSyntax(inst, pc, nil), pc+uint64(inst.Len)
	for _, arg := range inst.Args {
		switch arg := arg.(type) {
		case x86asm.Rel:
			return newInstruction(lastOperand.ReplaceAllString(form, Address), inst.Len, next+uint64(arg))
		case x86asm.Mem:
			if arg.Base == x86asm.RIP {
				return newInstruction(relativeOperand.ReplaceAllString(form, Address), inst.Len, next+uint64(int32(arg.Disp)))
			}
			// The decoder gives a vector instruction's relative address as a bare number.
			vector := inst.Prefix[0].IsVEX() || inst.Prefix[0].IsEVEX()
			if vector && arg.Base == 0 && arg.Index == 0 {
				return newInstruction(bareOperand.ReplaceAllString(form, " "+Address+"$1"), inst.Len, next+uint64(arg.Disp))
			}
		}
	}
	return newInstruction(form, inst.Len, 0)
}

func decodeARM64(code []byte, pc uint64) Instruction {
	const size, page = 4, 4096
	if len(code) < size {
		return unknown(nil)
	}
	word := binary.LittleEndian.Uint32(code)
	if word == 0 {
		return Instruction{Form: "WORD $0", Kind: Nop, size: size} // what the assembler pads a function with
	}
	if form, ok := atomicForm(word); ok {
		return newInstruction(form, size, 0)
	}
	inst, err := arm64asm.Decode(code)
	if err != nil {
		return unknown(nil)
	}
	form := arm64asm.GoSyntax(inst, pc, nil, nil)
	if inst.Op == arm64asm.ADRP {
		pc -= pc % page
	}
	for _, arg := range inst.Args {
		if distance, ok := arg.(arm64asm.PCRel); ok {
			return newInstruction(relativeOperand.ReplaceAllString(form, Address), size, pc+uint64(distance))
		}
	}
	return newInstruction(form, size, 0)
}

// atomicForm decodes the atomic instructions of ARMv8.1, which the compiler uses and package arm64asm lacks.
func atomicForm(word uint32) (string, bool) {
	const (
		updateMask, update = 0x3f200c00, 0x38200000
		casMask, cas       = 0x3fa07c00, 0x08a07c00
	)
	bits := func(from, count int) uint32 { return word >> from & (1<<count - 1) }
	var op string
	var acquire, release uint32
	switch {
	case word&updateMask == update:
		op = map[uint32]string{0: "LDADD", 1: "LDCLR", 2: "LDEOR", 3: "LDOR", 8: "SWP"}[bits(12, 4)]
		acquire, release = bits(23, 1), bits(22, 1)
	case word&casMask == cas:
		op, acquire, release = "CAS", bits(22, 1), bits(15, 1)
	}
	if op == "" {
		return "", false
	}
	order, width := [...]string{"", "L", "A", "AL"}[2*acquire+release], "BHWD"[bits(30, 2)]
	form := fmt.Sprintf("%s%s%c R%d, (R%d), R%d", op, order, width, bits(16, 5), bits(5, 5), bits(0, 5))
	return strings.NewReplacer("(R31)", "(RSP)", "R31", "ZR").Replace(form), true
}

// withinPage matches the offset that an addition, a load or a store adds to a register.
var withinPage = regexp.MustCompile(`^ADD \$(\d+), (R\d+),| (\d*)\((R\d+)\)`)

// joinPages completes the addresses that arm64 forms in two steps: ADRP puts a page
// in a register, and the next instruction adds an offset. Both get the whole address.
func joinPages(list []Instruction) {
	for i := 1; i < len(list); i++ {
		first, second := &list[i-1], &list[i]
		register, ok := strings.CutPrefix(first.Form, "ADRP "+Address+", ")
		if !ok {
			continue
		}
		at := withinPage.FindStringSubmatchIndex(second.Form)
		if at == nil {
			continue
		}
		groups := at[2:6]
		if groups[0] < 0 {
			groups = at[6:]
		}
		if second.Form[groups[2]:groups[3]] != register {
			continue
		}
		offset, _ := strconv.ParseUint(second.Form[groups[0]:groups[1]], 10, 64) // none is zero
		first.address += offset
		second.address, second.Form = first.address, second.Form[:groups[0]]+Address+second.Form[groups[1]:]
	}
}
