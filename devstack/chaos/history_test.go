package main

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"roster.internal/devstack/stacktest"
)

func TestTheCheckerJudgesOnlyRequestsInsideOnePeriod(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	periods := []period{{at(10), yes}, {at(20), either}, {at(30), no}, {at(40), either}, {at(50), joining}}
	for name, c := range map[string]struct {
		answer answer
		want   kind
	}{
		"a member is allowed":                    {answer{asked: at(11), answered: at(12), allowed: true, validUntil: at(13)}, ""},
		"a member is refused":                    {answer{asked: at(11), answered: at(12)}, falseNo},
		"a removal overtakes a request":          {answer{asked: at(19), answered: at(21)}, ""},
		"a yes on expired evidence":              {answer{asked: at(11), answered: at(12), allowed: true, validUntil: at(11)}, wrongYes},
		"a yes asked before the notice":          {answer{asked: at(29), answered: at(31), allowed: true}, ""},
		"a yes asked after the notice":           {answer{asked: at(30), answered: at(31), allowed: true}, wrongYes},
		"a grant overtakes a request":            {answer{asked: at(39), answered: at(41), allowed: true}, ""},
		"a new member is refused":                {answer{asked: at(51), answered: at(52)}, falseNo},
		"a new member's list waits for the read": {answer{asked: at(51), answered: at(52), ofProjectList: true}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			h := &history{periods: map[seat][]period{{}: periods}, answers: []answer{c.answer}}
			var found kind
			if violations, _ := h.check(); len(violations) > 0 {
				found = violations[0].kind
			}
			require.Equal(t, c.want, found)
		})
	}
}

func TestEachEventMustFollowTheOneBefore(t *testing.T) {
	require.NoError(t, complete([]uint64{1, 2, 3}, 3))
	for _, revisions := range [][]uint64{nil, {1, 2}, {1, 3}, {2, 3}, {1, 3, 2}, {1, 2, 2, 3}} {
		require.Error(t, complete(revisions, 3), "%v", revisions)
	}
}

func TestEveryFenceToRemoveIsStillInTheCode(t *testing.T) {
	for _, m := range mutants {
		source, err := os.ReadFile(filepath.Join(stacktest.Checkout(), m.file))
		require.NoError(t, err)
		_, err = m.mutate(string(source))
		require.NoError(t, err, m.name)
	}
}
