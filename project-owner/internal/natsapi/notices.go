package natsapi

import (
	"cmp"
	"context"

	"roster.internal/contracts/projectv1"
	"roster.internal/project-owner/internal/project"
	"roster.internal/project-owner/internal/upkeep"
)

func (a *API) lookUpNotice(ctx context.Context, request *projectv1.LookUpNoticeRequest) (*projectv1.LookUpNoticeResponse, error) {
	delivery, err := parseDelivery(request.Delivery)
	if err != nil {
		return nil, err
	}
	outcome, err := a.Upkeep.LookUpNotice(ctx, delivery)
	if err != nil || outcome == nil {
		return &projectv1.LookUpNoticeResponse{}, err
	}
	return &projectv1.LookUpNoticeResponse{Receipt: receiptOf(delivery, *outcome)}, nil
}

func (a *API) recordNotice(ctx context.Context, request *projectv1.RecordNoticeRequest) (*projectv1.RecordNoticeResponse, error) {
	delivery, deliveryErr := parseDelivery(request.Delivery)
	notice, noticeErr := parseNotice(request)
	if err := cmp.Or(deliveryErr, noticeErr); err != nil {
		return nil, err
	}
	outcome, err := a.Upkeep.RecordNotice(ctx, delivery, notice)
	return &projectv1.RecordNoticeResponse{Receipt: receiptOf(delivery, outcome)}, err
}

func parseDelivery(message *projectv1.Delivery) (delivery upkeep.Delivery, err error) {
	if len(message.GetFingerprint()) != len(delivery.Fingerprint) {
		return delivery, project.Errorf(project.Invalid, "fingerprint must be a SHA-256 sum")
	}
	delivery.Identity, delivery.Fingerprint = message.Identity, upkeep.Digest(message.Fingerprint)
	delivery.Instance, err = parseInstance(message)
	return delivery, cmp.Or(err, project.CheckLabel("identity", delivery.Identity))
}

func parseNotice(request *projectv1.RecordNoticeRequest) (notice upkeep.Notice, err error) {
	switch subject := request.Subject.(type) {
	case *projectv1.RecordNoticeRequest_Project:
		notice.ExternalID, notice.Scope = subject.Project.GetExternalId(), subject.Project.GetScope()
		if reason := subject.Project.GetUnavailable(); reason != "" {
			notice.Unavailable, err = project.ParseFailure(reason)
		} else {
			err = project.CheckLabel("scope", notice.Scope)
		}
		return notice, cmp.Or(project.CheckLabel("external_id", notice.ExternalID), err)
	case *projectv1.RecordNoticeRequest_UserId:
		return upkeep.Notice{UserID: subject.UserId}, project.CheckLabel("user_id", subject.UserId)
	case *projectv1.RecordNoticeRequest_Malformed:
		return upkeep.Notice{Malformed: subject.Malformed}, project.CheckLabel("malformed", subject.Malformed)
	case *projectv1.RecordNoticeRequest_Irrelevant:
		return notice, nil
	}
	return notice, project.Errorf(project.Invalid, "give project, user_id, malformed or irrelevant")
}

func receiptOf(delivery upkeep.Delivery, outcome upkeep.Outcome) *projectv1.NoticeReceipt {
	return &projectv1.NoticeReceipt{Outcome: string(outcome.Result), Reason: outcome.Reason, Identity: delivery.Identity}
}
