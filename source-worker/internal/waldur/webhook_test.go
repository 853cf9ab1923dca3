package waldur

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"roster.internal/source-worker/internal/source"
)

var (
	member    = id(0xe, 1)
	malformed = source.Hint{Malformed: "any reason"}
	names     = strings.NewReplacer("PROJECT", project.String(), "MEMBER", member.String(), "ACTOR", id(0xe, 2).String())

	webhooks = map[string]source.Hint{
		`{"event_type":"role_revoked","context":{"scope_type":"project","scope_uuid":"PROJECT","user_uuid":"ACTOR"}}`: {Project: project},
		`{"event_type":"role_granted","context":{"scope_type":"project","scope_uuid":"PROJECT"}}`:                     {Project: project, MayBeNew: true},
		`{"event_type":"role_updated","context":{"scope_uuid":"PROJECT"}}`:                                            {Project: project},
		`{"event_type":"project_creation_succeeded","context":{"project_uuid":"PROJECT"}}`:                            {Project: project, MayBeNew: true},
		`{"event_type":"project_update_succeeded","context":{"project_uuid":"PROJECT"}}`:                              {Project: project},
		`{"event_type":"project_deletion_succeeded","context":{"project_uuid":"PROJECT"}}`:                            {Project: project},
		`{"event_type":"user_deactivated","context":{"affected_user_uuid":"MEMBER","user_uuid":"ACTOR"}}`:             {User: member},
		`{"object_type":"user_role","event_type":"role_revoked","scope_type":"project","scope_uuid":"PROJECT"}`:       {Project: project},
		`{"object_type":"user_role","granted":true,"project_uuid":"PROJECT","user_uuid":"MEMBER"}`:                    {Project: project, MayBeNew: true},

		`{"event_type":"role_granted","context":{"scope_type":"customer","scope_uuid":"PROJECT"}}`: {},
		`{"event_type":"resource_creation_succeeded","context":{"project_uuid":"PROJECT"}}`:        {},
		`{"object_type":"order"}`: {},

		`{"event_type":"role_revoked","context":{"scope_type":"project","scope_uuid":"../../users/me"}}`: malformed,
		`{"event_type":"user_deactivated","context":{"user_uuid":"ACTOR"}}`:                              malformed,
		`{"event_type":"role_revoked","context":"PROJECT"}`:                                              malformed,
		`event_type=role_revoked&context=scope_uuid`:                                                     malformed,
		`{}`: malformed,
		``:   malformed,
	}
)

func TestWhatAWebhookIsAbout(t *testing.T) {
	for body, want := range webhooks {
		got := parseHint([]byte(names.Replace(body)))
		if got.Malformed != "" {
			got.Malformed = malformed.Malformed
		}
		require.Equal(t, want, got, body)
	}
}

func TestADeeplyNestedWebhookIsMalformed(t *testing.T) {
	body := `{"event_type":"other","x":` + strings.Repeat("[", 100_000) + strings.Repeat("]", 100_000) + "}"
	require.NotEmpty(t, parseHint([]byte(body)).Malformed)
}

func FuzzWebhook(f *testing.F) {
	var reasons []string
	for body := range webhooks {
		f.Add([]byte(names.Replace(body)))
		reasons = append(reasons, parseHint([]byte(body)).Malformed)
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		hint := parseHint(body)
		require.Contains(t, reasons, hint.Malformed, "a reason is stored, so it must not quote the body")
		require.Contains(t, []source.Hint{
			{Project: hint.Project, MayBeNew: hint.MayBeNew}, {User: hint.User}, {Malformed: hint.Malformed},
		}, hint, "a hint is about one thing")
	})
}
