package layout

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/tare/tare/internal/store/cache"
)

// cacheLine is the span within which a function's place matters most. The linker aligns
// functions to half of it on amd64, and to a quarter on arm64. An edit may gain at one of
// those places and not at another, so layouts must cover them all.
const cacheLine = 64

// layoutBlock is how many consecutive seeds, from 1, between them put each function equally
// often at each of its places in a cache line. Each half of a block covers both halves of the line.
// Package measure takes its seeds in blocks of this size.
const layoutBlock = 4

// lineShifts moves a function from one seed of a block to the next.
var lineShifts = [layoutBlock]uint64{0, cacheLine / 2, cacheLine / 4, cacheLine * 3 / 4}

// A function is a piece of code as the linker sees it.
type function struct {
	name        string
	kind        uint64 // functions of one kind must lie together, in the order of the kinds
	size, align uint64
}

// parseSurvey reads the list that hook/link.go writes.
func parseSurvey(text string) ([]function, error) {
	var functions []function
	for line := range strings.Lines(text) {
		var f function
		if _, err := fmt.Sscanf(line, "%d %d %d %q\n", &f.kind, &f.size, &f.align, &f.name); err != nil {
			return nil, fmt.Errorf("read %.200q from the linker: %w", line, err)
		}
		functions = append(functions, f)
	}
	if len(functions) == 0 {
		return nil, errors.New("the linker listed no functions")
	}
	return functions, nil
}

// A plan gives each function of several binaries a slot that fits its largest
// version. In any order of the slots, a function then has the same address in
// every binary, whatever was added, removed or grown around it.
type plan struct {
	slots  []function
	slotOf [][]int // by binary, then by its function
	digest string  // differs if anything else does
}

func newPlan(binaries ...[]function) *plan {
	// A name may occur twice, as that of assembly and its wrapper does.
	type identity struct {
		name        string
		kind, twins uint64
	}
	p := &plan{slotOf: make([][]int, len(binaries))}
	index := make(map[identity]int)
	for i, functions := range binaries {
		seen := make(map[string]uint64, len(functions))
		for _, f := range functions {
			id := identity{f.name, f.kind, seen[f.name]}
			seen[f.name]++
			at, known := index[id]
			if !known {
				at, index[id] = len(p.slots), len(p.slots)
				p.slots = append(p.slots, function{kind: f.kind})
			}
			slot := &p.slots[at]
			slot.size, slot.align = max(slot.size, f.size, 1), max(slot.align, f.align, 1)
			p.slotOf[i] = append(p.slotOf[i], at)
		}
	}
	p.digest = cache.Key(fmt.Sprint(p.slots, p.slotOf, lineShifts))
	return p
}

// offsets returns where each function of one binary lies, in the order of the
// slots that seed gives.
func (p *plan) offsets(binary, seed int) []uint64 {
	order := rand.New(rand.NewPCG(uint64(seed), 1)).Perm(len(p.slots))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(p.slots[a].kind, p.slots[b].kind) })
	starts := make([]uint64, len(p.slots))
	places := p.linePlaces(seed)
	var end uint64
	for _, at := range order {
		slot := p.slots[at]
		span := max(slot.align, cacheLine)
		starts[at] = end + (places[at]+span-end%span)%span
		end = starts[at] + slot.size
	}
	offsets := make([]uint64, len(p.slotOf[binary]))
	for i, at := range p.slotOf[binary] {
		offsets[i] = starts[at]
	}
	return offsets
}

// linePlaces returns how far into a cache line each slot starts.
func (p *plan) linePlaces(seed int) []uint64 {
	block, turn := (seed-1)/layoutBlock, (seed-1)%layoutBlock
	random := rand.New(rand.NewPCG(uint64(block), 2))
	places := make([]uint64, len(p.slots))
	for i, slot := range p.slots {
		place := (random.Uint64N(cacheLine) + lineShifts[turn]) % cacheLine
		places[i] = place - place%slot.align
	}
	return places
}
