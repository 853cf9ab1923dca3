package project_test

import (
	"fmt"
	"go/build"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"roster.internal/project-owner/internal/project"
	_ "roster.internal/shared/seeded"
)

var now = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

var grants = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) project.Row {
	user := rapid.Uint64Range(0, 4).Draw(t, "user")
	row := project.Row{
		UserID:    fmt.Sprint("user-", user),
		Role:      rapid.SampledFrom([]project.Roles{0, project.Developer, project.Administrator}).Draw(t, "role"),
		ExpiresAt: rapid.SampledFrom([]time.Time{{}, now, now.Add(time.Minute), now.Add(time.Hour)}).Draw(t, "expiry"),
		Party:     project.PartyID{byte(user)},
		Binding:   project.Binding{ID: user, Revision: user},
	}
	if row.Role == 0 {
		row.UnsupportedRole = rapid.SampledFrom([]string{"GUEST", "AUDITOR"}).Draw(t, "unsupported")
	}
	return row
}), 0, 12)

func materialOf(t require.TestingT, rows []project.Row) project.Material {
	material, failure := project.Observation{Name: "Glacier models", Grants: rows}.Material(now)
	require.Empty(t, failure)
	return material
}

func TestOrderDuplicatesAndTimeZonesDoNotChangeMaterial(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		listed := grants.Draw(t, "grants")
		respelt := rapid.Permutation(slices.Concat(listed, listed)).Draw(t, "shuffled")
		for i := range respelt {
			respelt[i].ExpiresAt = respelt[i].ExpiresAt.In(time.FixedZone("", 3600*i))
		}
		require.Equal(t, materialOf(t, listed), materialOf(t, respelt))
	})
}

func TestFingerprintsAreEqualOnlyForEqualMaterial(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		listed := grants.Draw(t, "grants")
		a, b := materialOf(t, listed), materialOf(t, slices.Concat(listed, grants.Draw(t, "more")))
		require.Equal(t, slices.Equal(a.Rows, b.Rows), a.Fingerprint() == b.Fingerprint())
	})
}

// Stored material is checked against its fingerprint, so a new encoding would make every Project corrupt.
func TestFingerprintEncodingIsFrozen(t *testing.T) {
	material := project.Material{
		Name: "Glacier models", Lifecycle: project.Active, Source: project.Source{Provider: "waldur", Instance: "main", Scope: "c1"},
		Rows: []project.Row{
			{UserID: "u1", Role: project.Administrator, ExpiresAt: now, Party: project.PartyID{1}, Binding: project.Binding{ID: 2, Revision: 3}},
			{UserID: "u2", UnsupportedRole: "PROJECT.GUEST"},
		},
	}
	require.Equal(t, "bfb31ed2325fc0c61d02f5ca54ff8722b41bb5fe2006d5072ce152066d2e98d2", material.Fingerprint().String())
}

func TestOneUserCannotHaveTwoBindings(t *testing.T) {
	bound := project.Row{UserID: "u", Role: project.Developer, Party: project.PartyID{1}, Binding: project.Binding{ID: 1, Revision: 1}}
	for _, role := range []project.Roles{project.Developer, project.Administrator} {
		_, failure := project.Observation{Grants: []project.Row{bound, {UserID: "u", Role: role}}}.Material(now)
		require.Equal(t, project.SourceMalformed, failure)
	}
}

func TestTextThatIsNotUTF8IsRefused(t *testing.T) {
	for _, observation := range []project.Observation{
		{Name: "\xff"},
		{Grants: []project.Row{{UserID: "\xff", Role: project.Developer}}},
		{Grants: []project.Row{{UserID: "u", UnsupportedRole: "\xff"}}},
	} {
		_, failure := observation.Material(now)
		require.Equal(t, project.SourceMalformed, failure)
	}
	_, err := project.ParseUUID[project.ID]("project_id", "\xff"+project.ID{1}.String()+"\xff")
	require.Equal(t, project.Invalid, project.KindOf(err))
}

func TestTheRulesKnowNothingOfAdapters(t *testing.T) {
	const rules = "roster.internal/project-owner/internal/project"
	allowed := map[string][]string{
		"project": {"github.com/google/uuid"},
		"access":  {rules, "github.com/jonboulle/clockwork", "github.com/hashicorp/golang-lru/v2", "golang.org/x/time/rate", "roster.internal/shared/coalesce"},
		"upkeep":  {rules, "github.com/jonboulle/clockwork"},
	}
	for name, imports := range allowed {
		found, err := build.ImportDir("../"+name, 0)
		require.NoError(t, err)
		for _, path := range found.Imports {
			if strings.Contains(path, ".") {
				require.Contains(t, imports, path, "%s works on plain values; SQL, NATS and Protobuf belong in adapters", name)
			}
		}
	}
}
