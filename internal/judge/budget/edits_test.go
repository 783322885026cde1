package budget

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tare/tare/internal/result"
)

func TestEdits(t *testing.T) {
	// Each budget is written on one line here, and an edit is the lines of its two sides.
	budgets := func(tables string) (all []result.Budget) {
		for i, table := range strings.Split(tables, "|") {
			if table == "" {
				continue
			}
			some, err := parse(t, "[[budget]]\n"+strings.ReplaceAll(table, ";", "\n"))
			if err != nil {
				t.Fatal(err)
			}
			some[0].File, some[0].Line = "tare.toml", i+1
			all = append(all, some[0])
		}
		return all
	}
	line := func(b *result.Budget) string {
		if b == nil {
			return ""
		}
		return fmt.Sprint(b.Line)
	}
	const change, most = "bench='A';max-change='10%'", "bench='A';max='0.3ms';packages=['./a','./b']"
	for head, want := range map[string]string{
		"# a comment;packages=['./b','./a'];max='300us';bench='A'|max-change='10.0%';bench='A';unit='ns/op'": "",

		"bench='A';max='1s';packages=['./a','./b']|bench='A';max-change='900%'": "2>1 1>2",

		change + ";skip='A/big'|" + most:                    "1>1",
		change + ";base='v2'|" + most:                       "1>1",
		"bench='A/small';max-change='10%'|" + most:          "1>1",
		change + "|" + most + "|bench='B';max-change='10%'": ">3",
		change + "|" + change + "|" + most:                  ">2",
		most:                                                "1>",
		"":                                                  "1> 2>",
	} {
		var got []string
		for _, e := range Edits(budgets(change+"|"+most), budgets(head)) {
			got = append(got, line(e.Base)+">"+line(e.Head))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: %v, want %s", head, got, want)
		}
	}
}
