package canonical_test

import (
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"roster.internal/http-edge/internal/canonical"
)

func FuzzUUIDAgreesWithTheLibrary(f *testing.F) {
	for _, seed := range []string{"", "a1000000-0000-4000-8000-00000000000f", "A1000000-0000-4000-8000-00000000000F", "a100000000000-4000-8000-00000000000f"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		id, err := uuid.Parse(text)
		require.Equal(t, err == nil && id.String() == text, canonical.UUID(text))
	})
}
