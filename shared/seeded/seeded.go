// Package seeded makes property tests repeatable. A test file that uses rapid imports it for its effect: the seed is
// fixed and no fail file is written. -rapid.seed=0 picks a random seed, which a failure prints.
package seeded

import (
	"flag"

	_ "pgregory.net/rapid" // Defines the flags.
)

func init() {
	Default("rapid.seed", "1")
	Default("rapid.nofailfile", "true")
}

// Default changes a flag's default. Call it from init, before the command line is read.
func Default(name, value string) {
	if err := flag.Set(name, value); err != nil {
		panic(err)
	}
}
