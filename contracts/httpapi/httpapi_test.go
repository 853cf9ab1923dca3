package httpapi_test

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/require"

	"roster.internal/contracts/httpapi"
)

var schemaOfExample = map[string]string{
	"members":             "ProjectMembers",
	"members-empty":       "ProjectMembers",
	"members-name-absent": "ProjectMembers",
	"invitations":         "ProjectInvitations",
	"invitations-empty":   "ProjectInvitations",
}

// load fails the test unless the document is valid and stands alone.
func load(t *testing.T, document []byte) *openapi3.T {
	t.Helper()
	doc, err := openapi3.NewLoader().LoadFromData(document)
	require.NoError(t, err)
	require.NoError(t, doc.Validate(t.Context()))
	return doc
}

func example(t *testing.T, name string) map[string]any {
	t.Helper()
	body, err := httpapi.Example(name)
	require.NoError(t, err)
	var value map[string]any
	require.NoError(t, json.Unmarshal(body, &value))
	return value
}

func TestExamplesFitBothDocuments(t *testing.T) {
	files, err := os.ReadDir("examples")
	require.NoError(t, err)
	require.Len(t, files, len(schemaOfExample))

	for _, document := range [][]byte{httpapi.Active, httpapi.Preview} {
		schemas := load(t, document).Components.Schemas
		for name, schema := range schemaOfExample {
			require.NoError(t, schemas[schema].Value.VisitJSON(example(t, name)), name)
		}
	}
}

func TestUnknownExampleIsAnError(t *testing.T) {
	for _, name := range []string{"", "member", "../openapi"} {
		_, err := httpapi.Example(name)
		require.ErrorIs(t, err, fs.ErrNotExist, name)
	}
}

func TestObjectsRequireEveryPropertyAndAllowNoOther(t *testing.T) {
	for name, ref := range load(t, httpapi.Active).Components.Schemas {
		if schema := ref.Value; schema.Type.Is(openapi3.TypeObject) {
			require.ElementsMatch(t, slices.Collect(maps.Keys(schema.Properties)), schema.Required, name)
			require.Equal(t, new(false), schema.AdditionalProperties.Has, name)
		}
	}
}

func TestPreviewShapesEqualTheActiveOnes(t *testing.T) {
	active, preview := load(t, httpapi.Active), load(t, httpapi.Preview)
	require.ElementsMatch(t, []string{
		"/api/v1/projects/{projectId}/members",
		"/api/v1/projects/{projectId}/invitations",
	}, preview.Paths.InMatchingOrder())

	// The preview's references all resolve inside it, so equal entries mean equal shapes throughout.
	requireSubset(t, active.Paths.Map(), preview.Paths.Map())
	requireSubset(t, active.Components.SecuritySchemes, preview.Components.SecuritySchemes)
	requireSubset(t, active.Components.Parameters, preview.Components.Parameters)
	requireSubset(t, active.Components.Headers, preview.Components.Headers)
	requireSubset(t, active.Components.Responses, preview.Components.Responses)
	requireSubset(t, active.Components.Schemas, preview.Components.Schemas)
}

func requireSubset[V any](t *testing.T, active, preview map[string]V) {
	t.Helper()
	require.NotEmpty(t, preview)
	for name, entry := range preview {
		want, err := json.Marshal(active[name])
		require.NoError(t, err)
		got, err := json.Marshal(entry)
		require.NoError(t, err)
		require.JSONEq(t, string(want), string(got), name)
	}
}
