package outer_test

import (
	"testing"

	"example.com/shapes/outer"
)

func BenchmarkWrongDiscards(b *testing.B) {
	for i := range b.N {
		outer.Half(i) // want result-discarded
	}
}

func BenchmarkWrongGrows(b *testing.B) {
	var log outer.Log
	outer.Each(b, func() { log.Add("line") }) // want state-carried
}

//tare:ignore state-carried growth is what this measures
func BenchmarkRightIgnoredInDoc(b *testing.B) {
	var log outer.Log
	outer.Each(b, func() { log.Add("line") })
}

func BenchmarkRightIgnoredAbove(b *testing.B) {
	for i := range b.N {
		//tare:ignore const-folded,result-discarded shows what an empty loop costs
		outer.Half(i)
	}
}

func BenchmarkRightIgnoredOnLine(b *testing.B) {
	for i := range b.N {
		outer.Half(i) //tare:ignore result-discarded shows what an empty loop costs
	}
}

func BenchmarkRightIgnoredInHelper(b *testing.B) { halve(b) }

func halve(b *testing.B) {
	for i := range b.N {
		outer.Half(i) //tare:ignore result-discarded shows what an empty loop costs
	}
}

func BenchmarkWrongIgnoredWithoutReason(b *testing.B) {
	for i := range b.N {
		//tare:ignore result-discarded
		outer.Half(i) // want result-discarded
	}
}

func BenchmarkWrongIgnoresAnother(b *testing.B) {
	for i := range b.N {
		//tare:ignore no-loop it has one
		outer.Half(i) // want result-discarded
	}
}
