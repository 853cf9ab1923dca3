package natsapi

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"roster.internal/contracts/projectv1"
	"roster.internal/project-owner/internal/project"
)

const someID = "0b8f2f6e-3c1d-4a55-9e0a-7d2c4b6a8e10"

func FuzzCursor(f *testing.F) {
	for _, cursor := range []string{"", someID, someID + "0", "0B8F2F6E3C1D4A559E0A7D2C4B6A8E10", "' OR 1=1"} {
		f.Add(cursor, uint32(100))
	}
	f.Fuzz(func(t *testing.T, cursor string, limit uint32) {
		after, size, err := partyPage.parse(&projectv1.GetProjectsRequest{Cursor: cursor, Limit: limit})
		if err != nil {
			require.Equal(t, project.Invalid, project.KindOf(err))
			return
		}
		require.True(t, size >= 1 && size <= partyPage.most)
		again, _, err := partyPage.parse(&projectv1.GetProjectsRequest{Cursor: textOrEmpty(after)})
		require.NoError(t, err)
		require.Equal(t, after, again)
	})
}

// Whatever a worker sends is refused, failed, or gives material that passes the check made on every load.
func FuzzRead(f *testing.F) {
	seed, err := proto.Marshal(&projectv1.RecordReadRequest{
		Claim: &projectv1.Claim{Token: someID, ProjectId: someID, Source: &projectv1.Source{Provider: "waldur", Instance: "main", Scope: "c1"}},
		Result: &projectv1.RecordReadRequest_Observation{Observation: &projectv1.Observation{
			ExternalId: "p", Scope: "c1", ObservedAt: timestamppb.New(time.Unix(1, 0)),
			Grants: []*projectv1.ObservedGrant{
				{UserId: "u1", Role: "developer", PartyId: someID, BindingId: 1, BindingRevision: 1, ExpiresAt: timestamppb.New(time.Unix(9, 0))},
				{UserId: "u2", UnsupportedRole: "PROJECT.GUEST"},
			},
		}},
	})
	require.NoError(f, err)
	f.Add(seed)
	f.Fuzz(func(t *testing.T, body []byte) {
		var request projectv1.RecordReadRequest
		if proto.Unmarshal(body, &request) != nil {
			return
		}
		read, err := parseRead(&request)
		if err != nil {
			require.Equal(t, project.Invalid, project.KindOf(err))
			return
		}
		if read.Observation == nil {
			return
		}
		if material, failure := read.Observation.Material(time.Unix(2, 0)); failure == "" {
			var p project.Project
			p.Observe(material, project.Enrolment{Source: material.Source}, project.Budget(time.Minute), time.Unix(2, 0))
			require.NoError(t, p.Verify(p.Rows))
		}
	})
}
