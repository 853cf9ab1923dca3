package waldur

import (
	"bytes"
	"encoding/json"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"roster.internal/source-worker/internal/source"
)

// checkPage holds decode to the standard library's reading of the same bytes.
func checkPage[T row](t *testing.T, body []byte) {
	var page rows[T]
	if err := decode(bytes.NewReader(body), &page); err != nil {
		require.ErrorIs(t, err, source.ErrMalformed)
		reason, _ := errors.AsType[complaint](err)
		require.EqualError(t, err, source.ErrMalformed.Error()+": "+string(reason), "an error must not quote the page")
		return
	}
	var plain []json.RawMessage
	require.NoError(t, json.Unmarshal(body, &plain))
	require.NotNil(t, plain, "null is not an empty list")
	require.Len(t, page, len(plain))
	for _, row := range page {
		require.NoError(t, row.validate())
	}
}

func FuzzPage(f *testing.F) {
	for _, row := range []string{grant(1), user(1), projectJSON(1), invitation(1), role(1, "LEAD", `"PROJECT.LIST"`), "", "null", "[[]]"} {
		f.Add([]byte("[" + row + "]"))
	}
	f.Add([]byte("null"))
	f.Fuzz(func(t *testing.T, body []byte) {
		checkPage[grantRow](t, body)
		checkPage[customerUserRow](t, body)
		checkPage[projectRow](t, body)
		checkPage[invitationRow](t, body)
		checkPage[roleRow](t, body)
	})
}
