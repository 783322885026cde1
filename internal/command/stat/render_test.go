package stat

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/tare/tare/internal/report/document"
)

func TestQuickNumbersAreTheUsualOnes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	xs := []float64{0, 0.5, 1.5, 2.5, 0.0005, 999999999.6, 1e300, math.Inf(1), math.NaN(), math.Copysign(0, -1)}
	for range 20_000 {
		xs = append(xs, random.NormFloat64()*math.Pow10(random.IntN(16)-6), float64(random.IntN(1e5))/2000)
	}
	for i, x := range xs {
		if got, want := string(appendFixed(nil, x, i%12)), strconv.FormatFloat(x, 'f', i%12, 64); got != want {
			t.Fatalf("%v to %d places is %s, want %s", x, i%12, got, want)
		}
		if got, want := string(appendPercent(nil, x)), document.Percent(x); got != want {
			t.Fatalf("%v is %s, want %s", x, got, want)
		}
	}
}

func TestInert(t *testing.T) {
	for text, want := range map[string]string{
		"=1+2": "'=1+2", "@SUM(A1)": "'@SUM(A1)", "+a": "'+a", "-2+3": "'-2+3", "\t=1": "'    =1", "a\x1b[0m": `a\x1b[0m`,
		"-": "-", "-1": "-1", "Encode/n=1-8": "Encode/n=1-8",
	} {
		if got := inert(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestASCIIJSON(t *testing.T) {
	const want = "µ 名 😀"
	var got string
	data := ASCIIJSON([]byte(`"` + want + `"`))
	if err := json.Unmarshal(data, &got); err != nil || got != want || !simple(string(data)) {
		t.Errorf("%s gives %q, %v", data, got, err)
	}
}
