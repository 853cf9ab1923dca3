// Package yield lets the goroutines that are ready to run join a batch before it leaves. There is no timer.
package yield

import "runtime"

// maxYields keeps a steady stream from holding a batch back.
const maxYields = 8

// WhileGrowing gives way to other goroutines until that adds nothing to a batch. Once is not enough: for fairness,
// Go's scheduler now and then resumes the one that yielded ahead of the rest, which would split the batch.
func WhileGrowing(size func() int) {
	before := size()
	for range maxYields {
		runtime.Gosched()
		after := size()
		if after <= before {
			return
		}
		before = after
	}
}
