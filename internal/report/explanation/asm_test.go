package explanation

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tare/tare/internal/analysis/asm"
	"github.com/tare/tare/internal/analysis/cause"
	"github.com/tare/tare/internal/report/document"
)

const storedInstructions = `[
{"function": "example.com/m.Sum", "file": "m.go", "line": 3, "shows": "difference",
 "base": {"samples": 90, "share": 0.9, "instructions": 20, "marks": {"bounds check": 1, "spill": 2}},
 "head": {"samples": 95, "share": 0.9, "instructions": 22, "marks": {"bounds check": 1, "spill": 2, "call": 1}},
 "added": {"instructions": 3, "marks": {"bounds check": 1, "call": 1}}, "removed": {"instructions": 1, "marks": {"bounds check": 1}},
 "calls_added": ["example.com/m.mix"],
 "rows": [
  {"omitted": 17, "omitted_changes": 2, "head": 0.001},
  {"offset": 16, "text": "XORL AX, BX", "change": "removed", "base": 0.5,
   "file": "mix.go", "line": 9, "source": "return a ^ b", "inlined": "example.com/m.mix", "inlined_at": 4},
  {"offset": 20, "text": "CALL m.mix(SB)", "mark": "call", "change": "added", "head": 0.614, "file": "m.go", "line": 5, "source": "h = mix(h, x)"},
  {"offset": 25, "text": "INCQ CX", "base": 0.4, "head": 0.28, "file": "m.go", "line": 5, "source": "h = mix(h, x)"}]},
{"function": "example.com/m.Idle", "file": "m.go", "line": 20, "shows": "identical"}]`

const shownInstructions = `
[asm] m.go:3: m.Sum differs: instructions 20 -> 22 (+3 -1), bounds checks 1 -> 1 (+1 -1), calls 0 -> 1 (+m.mix)
      base head   | 90 and 95 samples in this function
            <1%   | ... 17 instructions, 2 changed
                9 | return a ^ b                          ; m.mix, mix.go, inlined at line 4, in base
    -  50%        |    0x10  XORL AX, BX
                5 | h = mix(h, x)
    +       61%   |    0x14  CALL m.mix(SB)               ; call
       40%  28%   |    0x19  INCQ CX

[asm] m.go:20: m.Idle has the same instructions on both sides
`

func TestInstructions(t *testing.T) {
	var functions []asm.Function
	if err := json.Unmarshal([]byte(storedInstructions), &functions); err != nil {
		t.Fatal(err)
	}
	d := New(&cause.Report{Compared: true, Subjects: []*cause.Subject{{Instructions: functions}}}, Options{})
	if text := string(document.Text(d, false)); !strings.Contains(text, shownInstructions) {
		t.Errorf("got\n%s\nwant%s", text, shownInstructions)
	}
	page := string(document.HTML(d))
	if strings.Count(page, `<tr class="added">`) != 1 || strings.Count(page, `<tr class="removed">`) != 1 {
		t.Errorf("the page does not colour one row each way:\n%s", page)
	}
}
