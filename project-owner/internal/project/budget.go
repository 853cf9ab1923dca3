package project

import (
	"encoding/binary"
	"math"
	"time"
)

// MaxBudget is the longest that evidence can be trusted.
const MaxBudget = 5 * time.Minute

// Budget is how long evidence is good, counted from the claim. All routine work is timed from it.
type Budget time.Duration

func (b Budget) share(fraction float64) time.Duration { return time.Duration(float64(b) * fraction) }

func (b Budget) surveyInterval() time.Duration { return b.share(0.5) }
func (b Budget) surveyRetry() time.Duration    { return b.share(0.05) }

// renewalDelay is when a Project gets its own read if no sweep has confirmed it.
func (b Budget) renewalDelay(id ID) time.Duration { return b.share(0.8 + 0.1*spread(id)) }

// catchUpDelay spreads the reads of the Projects that a survey did not confirm.
func (b Budget) catchUpDelay(id ID) time.Duration { return b.share(0.1 * spread(id)) }

// spread gives each Project a steady place from 0 to 1.
func spread(id ID) float64 { return float64(binary.BigEndian.Uint16(id[:])) / math.MaxUint16 }
