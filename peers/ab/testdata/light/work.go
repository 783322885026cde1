// Package work has eight ordinary jobs. Half of them make garbage.
package work

import (
	"encoding/csv"
	"encoding/json"
	"hash/fnv"
	"math/big"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

type job struct {
	name string
	do   func() int
}

var (
	table   = strings.Repeat("17,\"Quay, north\",2.50\n", 6)
	page    = []byte(strings.Repeat("Tab\tand \"quote\", né ", 20))
	stamp   = time.Date(2024, 2, 29, 23, 59, 0, 0, time.UTC).Format(time.RFC1123)
	factor  = new(big.Int).Exp(big.NewInt(7), big.NewInt(1500), nil)
	product = new(big.Int)
	names   = make([]string, 100)
	spare   = make([]string, 100)
	buffer  []byte
)

func init() {
	for i := range names {
		names[i] = strconv.Itoa(i * 7919 % 1009)
	}
}

var jobs = []job{
	{"checksum", func() int {
		h := fnv.New32a()
		h.Write(page)
		return int(h.Sum32())
	}},
	{"quote", func() int {
		buffer = strconv.AppendQuote(buffer[:0], table)
		return len(buffer)
	}},
	{"sort", func() int {
		copy(spare, names)
		slices.Sort(spare)
		return len(spare[0])
	}},
	{"multiply", func() int { return product.Mul(factor, factor).BitLen() }},
	{"csv", func() int {
		rows, _ := csv.NewReader(strings.NewReader(table)).ReadAll()
		return len(rows)
	}},
	{"json", func() int {
		text, _ := json.Marshal(map[string]any{"port": 8080, "hosts": names[:5]})
		return len(text)
	}},
	{"url", func() int {
		u, _ := url.Parse("https://example.com/a%20b?page=2&sort=name#top")
		return len(u.Query())
	}},
	{"time", func() int {
		t, _ := time.Parse(time.RFC1123, stamp)
		return len(t.Format(time.RFC3339))
	}},
}

// run is one operation. The sides differ in batch, so the true change is known.
//
//go:noinline
func (j job) run() (total int) {
	for i := 0; i < batch; i++ {
		total += j.do()
	}
	return total
}
