package notice

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"roster.internal/contracts/broker"
	"roster.internal/source-worker/internal/source"
)

const path = "/notices/a-long-enough-secret"

// listen serves webhooks. Its function sends one, and gives the status.
func (r *rig) listen(adjust ...func(*http.Server)) func(method, path string, body io.Reader) int {
	server := httptest.NewUnstartedServer(nil)
	server.Config = r.Server("a-long-enough-secret", func(http.Header, []byte) (string, source.Hint) { return "", source.Hint{Project: project} })
	for _, change := range adjust {
		change(server.Config)
	}
	server.Start()
	r.t.Cleanup(server.Close)
	return func(method, path string, body io.Reader) int {
		request, err := http.NewRequestWithContext(r.t.Context(), method, server.URL+path, body)
		require.NoError(r.t, err)
		response, err := server.Client().Do(request)
		require.NoError(r.t, err)
		defer response.Body.Close()
		return response.StatusCode
	}
}

func TestOnlyAnAcceptedWebhookIsInTheStream(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	send := r.listen()
	var stored int
	for _, test := range []struct {
		method, path string
		size, want   int
	}{
		{http.MethodPost, path, 10, http.StatusAccepted},
		{http.MethodPost, path + "/", maxBody, http.StatusAccepted},
		{http.MethodPost, path, maxBody + 1, http.StatusRequestEntityTooLarge},
		{http.MethodGet, path, 0, http.StatusMethodNotAllowed},
		{http.MethodPost, path + "x", 10, http.StatusNotFound},
		{http.MethodPost, path[:len(path)-1], 10, http.StatusNotFound},
		{http.MethodPost, "/notices/", 10, http.StatusNotFound},
		{http.MethodGet, "/notices/wrong", 0, http.StatusNotFound},
	} {
		require.Equal(t, test.want, send(test.method, test.path, strings.NewReader(strings.Repeat("x", test.size))), test)
		if test.want == http.StatusAccepted {
			stored++
		}
		require.Equal(t, stored, r.backlog(), test)
	}
}

func TestABodyThatStallsIsCutOff(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	send := r.listen(func(server *http.Server) {
		require.Positive(t, server.ReadTimeout)
		server.ReadTimeout = 100 * time.Millisecond
	})
	body, writer := io.Pipe()
	defer writer.Close()
	require.Equal(t, http.StatusBadRequest, send(http.MethodPost, path, io.MultiReader(strings.NewReader("{"), body)))
	require.Zero(t, r.backlog())
}

func TestAWebhookThatJetStreamRefusesIsNotAccepted(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	stream, err := r.js.Stream(t.Context(), broker.NoticeStream)
	require.NoError(t, err)
	full := stream.CachedInfo().Config
	full.MaxMsgs = 1
	_, err = r.js.UpdateStream(t.Context(), full)
	require.NoError(t, err)

	send := r.listen()
	require.Equal(t, http.StatusAccepted, send(http.MethodPost, path, strings.NewReader("first")))
	require.Equal(t, http.StatusServiceUnavailable, send(http.MethodPost, path, strings.NewReader("second")))

	r.consume()
	require.Equal(t, NewDelivery("", []byte("first"), source.Hint{Project: project}), r.next("LookUp").delivery)
}

func TestADeliverysIdentity(t *testing.T) {
	identity := func(given, body string) string { return NewDelivery(given, []byte(body), source.Hint{}).Identity }
	require.Equal(t, "message-1", identity("message-1", "a"))
	require.Equal(t, identity("", "a"), identity("", "a"))
	require.NotEqual(t, identity("", "a"), identity("", "b"))
	for _, unusable := range []string{"two words", "\x1b[2J", strings.Repeat("i", 201)} {
		require.Regexp(t, `^sha256:[0-9a-f]{64}$`, identity(unusable, "a"))
		require.Equal(t, identity(unusable, "a"), identity(unusable, "b"), "so that other content is still a conflict")
	}
}
