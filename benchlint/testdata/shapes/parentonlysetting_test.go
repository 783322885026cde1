package shapes

import (
	"testing"

	"example.com/shapes/lib"
)

func BenchmarkSettingWrongNamedChildren(b *testing.B) {
	b.ReportAllocs() // want parent-only-setting
	b.Run("child", workInLoop)
}

func BenchmarkSettingWrongInTableLoop(b *testing.B) {
	for _, s := range texts {
		b.SetBytes(int64(len(s))) // want parent-only-setting
		b.Run(s, workOn(s))
	}
}

func BenchmarkSettingWrongAfterChildren(b *testing.B) {
	b.Run("child", workInLoop)
	b.ReportAllocs() // want parent-only-setting
}

func BenchmarkSettingWrongByHelper(b *testing.B) {
	settings(b) // want parent-only-setting
	b.Run("child", workInLoop)
}

func BenchmarkSettingWrongMiddleLevel(b *testing.B) {
	b.Run("child", func(b *testing.B) {
		b.ReportAllocs() // want parent-only-setting
		b.Run("grandchild", workInLoop)
	})
}

func BenchmarkSettingWrongChildSetsTheOther(b *testing.B) {
	b.SetBytes(8) // want parent-only-setting
	b.Run("child", func(b *testing.B) {
		b.ReportAllocs()
		workInLoop(b)
	})
}

func BenchmarkSettingWrongOneChildOfTwo(b *testing.B) {
	b.ReportAllocs() // want parent-only-setting
	b.Run("with", withAllocs(workInLoop))
	b.Run("without", workInLoop)
}

func BenchmarkSettingRightWrapper(b *testing.B) {
	b.ReportAllocs()
	b.Run("child", withAllocs(workInLoop))
}

func BenchmarkSettingRightHelper(b *testing.B) {
	b.ReportAllocs()
	b.Run("child", func(b *testing.B) {
		settings(b)
		workInLoop(b)
	})
}

func BenchmarkSettingRightUnseen(b *testing.B) {
	b.ReportAllocs()
	b.Run("child", func(b *testing.B) { lib.Bench(b, func() { Work(text) }) })
}

func BenchmarkSettingRightParallel(b *testing.B) {
	b.ReportAllocs()
	b.SetBytes(8)
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			Work(text)
		}
	})
}

func settings(b *testing.B) { b.ReportAllocs() }

func withAllocs(f func(*testing.B)) func(*testing.B) {
	return func(b *testing.B) {
		b.ReportAllocs()
		f(b)
	}
}
