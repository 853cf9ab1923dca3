//go:build waldurschema

package main

import (
	"os"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/require"
)

// TestAnswersFitWaldursSchema needs Waldur's OpenAPI document, at the path in WALDUR_SCHEMA.
func TestAnswersFitWaldursSchema(t *testing.T) {
	document, err := openapi3.NewLoader().LoadFromFile(os.Getenv("WALDUR_SCHEMA"))
	require.NoError(t, err, "WALDUR_SCHEMA must name Waldur's OpenAPI document")
	// Waldur sends null for a user without a picture, though its schema does not allow that.
	document.Components.Schemas["UserRoleDetails"].Value.Properties["user_image"].Value.Nullable = true

	s := start(t)
	s.control("seed", `{"projects":2,"members":2}`)
	s.control(onGlacier+"expiry", `{"username":"bob","expires_at":"2040-01-01T00:00:00.25Z"}`)
	s.control("tokens", `{"reach":"support","username":"alice"}`)
	for _, release := range []string{"7.0.7", "8.0.5", "8.1.4"} {
		s.control("release", `{"version":%q}`, release)
		for operation, path := range map[string]string{
			"/api/users/me/":                        "users/me/",
			"/api/version/":                         "version/",
			"/api/roles/":                           "roles/",
			"/api/projects/":                        "projects/",
			"/api/projects/{uuid}/":                 glacierDetail,
			"/api/projects/{uuid}/list_users/":      glacierTeam,
			"/api/customers/{customer_uuid}/users/": centreUsers,
			"/api/user-permissions/":                "user-permissions/?page_size=300",
			"/api/user-invitations/":                glacierInvitations,
		} {
			var body any
			s.get(path).decode(&body)
			require.NotEmpty(t, body)
			schema := document.Paths.Value(operation).Get.Responses.Status(200).Value.Content.Get("application/json").Schema.Value
			require.NoError(t, schema.VisitJSON(body, openapi3.VisitAsResponse()), "%s in %s", operation, release)
		}
	}
}
