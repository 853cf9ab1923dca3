// Package wire turns a Project into the messages that replies and events have in common.
package wire

import (
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"roster.internal/contracts/projectv1"
	"roster.internal/project-owner/internal/project"
)

// Time leaves the zero time unset.
func Time(at time.Time) *timestamppb.Timestamp {
	if at.IsZero() {
		return nil
	}
	return timestamppb.New(at)
}

// Source converts a source.
func Source(source project.Source) *projectv1.Source {
	return &projectv1.Source{Provider: source.Provider, Instance: source.Instance, Scope: source.Scope}
}

// View gives the public view, which names no provider user.
func View(head *project.Head, rows []project.Row) *projectv1.ProjectView {
	material := head.Material(rows)
	view := &projectv1.ProjectView{
		ProjectId:        head.ID.String(),
		Name:             head.Name,
		Lifecycle:        string(head.Lifecycle),
		Revision:         uint64(head.Revision),
		Source:           Source(material.Source),
		ExternalId:       head.ExternalID,
		UnresolvedCount:  uint32(material.Unresolved()),
		GovernanceIssues: material.GovernanceIssues(),
	}
	for _, row := range rows {
		if row.Grants() {
			view.Members = append(view.Members, &projectv1.MemberRow{
				PartyId:         row.Party.String(),
				Role:            row.Role.String(),
				BindingRevision: row.Binding.Revision,
				ExpiresAt:       Time(row.ExpiresAt),
			})
		}
	}
	return view
}

// Authority evaluates the Project's status at now.
func Authority(head *project.Head, now time.Time) *projectv1.Authority {
	return &projectv1.Authority{
		AuthorityRevision: uint64(head.AuthorityRevision),
		Status:            string(head.Status(now)),
		Withdrawn:         head.Withdrawn(),
		Evidence:          Evidence(head),
	}
}

// Evidence is nil until a read has succeeded.
func Evidence(head *project.Head) *projectv1.Evidence {
	if !head.Acquired() {
		return nil
	}
	evidence := &head.Evidence
	return &projectv1.Evidence{
		Source:        Source(head.Enrolment.Source),
		Generation:    uint64(evidence.Generation),
		AcquisitionId: evidence.Acquisition.String(),
		Sequence:      uint64(evidence.Sequence),
		Revision:      uint64(evidence.Revision),
		Fingerprint:   evidence.Fingerprint.String(),
		ValidUntil:    Time(evidence.ValidUntil),
	}
}
