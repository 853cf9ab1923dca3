package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"syscall"
	"time"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/projectv1"
	"roster.internal/devstack/browser"
	"roster.internal/devstack/longrun"
	"roster.internal/devstack/population"
)

const (
	askers         = 12
	askPause       = 4 * time.Millisecond
	requestTimeout = 3 * time.Second
)

// way makes one request and gives what its answer says of some seats.
type way func(w *world, ctx context.Context, about seat) ([]answer, error)

var ways = []way{(*world).check, (*world).check, (*world).checkEveryone, (*world).listProjects, (*world).listMembers, (*world).listMembersOverHTTP}

func (w *world) keepAsking(ctx context.Context) {
	for longrun.Sleep(ctx, askPause) == nil {
		about := seat{rand.IntN(w.Projects), changing}
		if rand.IntN(2) == 0 {
			about.place = rand.IntN(places)
		}
		// The run's end must not count as a failure.
		request, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
		asked := time.Now()
		answers, err := ways[rand.IntN(len(ways))](w, request, about)
		cancel()
		for i := range answers {
			answers[i].asked, answers[i].answered = asked, time.Now()
		}
		w.history.record(answers...)
		if err != nil {
			w.history.fail(causeOf(err))
		}
	}
}

func causeOf(err error) string {
	if failure, ok := errors.AsType[*broker.Error](err); ok {
		return string(failure.Code)
	}
	if failure, ok := errors.AsType[*browser.StatusError](err); ok {
		return fmt.Sprint("HTTP ", failure.Status)
	}
	return "no HTTP answer"
}

// refusal turns an error that tells a member "no" into that answer.
func refusal(about seat, err error) ([]answer, error) {
	if slices.Contains([]string{"denied", "not_found", "unauthenticated", "HTTP 401", "HTTP 404"}, causeOf(err)) {
		return []answer{{seat: about}}, nil
	}
	return nil, err
}

func (w *world) question(about seat) *projectv1.CheckProjectCapabilityRequest {
	return &projectv1.CheckProjectCapabilityRequest{ProjectId: w.ProjectIDs[about.project], PartyId: w.partyIn(about), Capability: "run.create"}
}

func answerOf(about seat, decision *projectv1.CheckProjectCapabilityResponse) answer {
	a := answer{seat: about, allowed: decision.GetAllowed()}
	if a.allowed {
		a.validUntil = decision.GetValidUntil().AsTime()
	}
	return a
}

func (w *world) check(ctx context.Context, about seat) ([]answer, error) {
	decision, err := projectv1.CheckProjectCapability.Call(ctx, w.caller, w.question(about))
	if err != nil {
		return refusal(about, err)
	}
	return []answer{answerOf(about, decision)}, nil
}

func (w *world) checkEveryone(ctx context.Context, _ seat) (answers []answer, _ error) {
	seatAt := func(i int) seat { return seat{i / places, i % places} }
	request := &projectv1.CheckProjectCapabilitiesRequest{}
	for i := range w.Projects * places {
		request.Checks = append(request.Checks, w.question(seatAt(i)))
	}
	reply, err := projectv1.CheckProjectCapabilities.Call(ctx, w.caller, request)
	for i, result := range reply.GetResults() {
		if failure := result.GetError(); failure != nil {
			err = &broker.Error{Code: broker.Code(failure.GetCode())}
		} else {
			answers = append(answers, answerOf(seatAt(i), result.GetDecision()))
		}
	}
	return answers, err
}

func (w *world) listProjects(ctx context.Context, about seat) ([]answer, error) {
	if about.place == changing && changeOf(about.project).endsSessions {
		about.place = developer
	}
	page, err := projectv1.ListMyProjects.Call(ctx, w.caller, &projectv1.ListMyProjectsRequest{PartyId: w.partyIn(about), AuthVersion: population.FirstAuthVersion})
	if err != nil {
		return refusal(about, err)
	}
	listed := slices.ContainsFunc(page.GetItems(), func(item *projectv1.MyProject) bool { return item.GetProjectId() == w.ProjectIDs[about.project] })
	return []answer{{seat: about, allowed: listed, ofProjectList: true}}, nil
}

func (w *world) listMembers(ctx context.Context, about seat) ([]answer, error) {
	reader := seat{about.project, developer}
	team, err := projectv1.GetProjectMembers.Call(ctx, w.caller, &projectv1.GetProjectMembersRequest{
		ProjectId: w.ProjectIDs[about.project], PartyId: w.partyIn(reader), AuthVersion: population.FirstAuthVersion,
	})
	if err != nil {
		return refusal(reader, err)
	}
	return w.answersOfTeam(about.project, func(party string) bool {
		return slices.ContainsFunc(team.GetItems(), func(member *projectv1.Member) bool { return member.GetPartyId() == party })
	}), nil
}

func (w *world) listMembersOverHTTP(ctx context.Context, about seat) ([]answer, error) {
	type member struct {
		PartyID string `json:"party_id"`
	}
	var team struct{ Items []member }
	if err := w.get(ctx, about.project, "members", &team); err != nil {
		return refusal(seat{about.project, manager}, err)
	}
	return w.answersOfTeam(about.project, func(party string) bool { return slices.Contains(team.Items, member{party}) }), nil
}

// get reads as a Project's manager. Like a load balancer, it tries the other edge only if one takes no connection.
func (w *world) get(ctx context.Context, project int, resource string, result any) (err error) {
	session := *w.sessions[project]
	session.Client = &http.Client{Jar: session.Client.Jar, Transport: transport}
	for _, edge := range rand.Perm(len(w.EdgeURLs)) {
		session.Origin = w.EdgeURLs[edge]
		if err = session.Get(ctx, "/api/v1/projects/"+w.ProjectIDs[project]+"/"+resource, result); !errors.Is(err, syscall.ECONNREFUSED) {
			break
		}
	}
	return err
}

var transport = &http.Transport{MaxIdleConnsPerHost: flood}

func (w *world) answersOfTeam(project int, listed func(party string) bool) (answers []answer) {
	for place := range places {
		// A suspended person stays on the list.
		if s := (seat{project, place}); place != changing || !changeOf(project).endsSessions {
			answers = append(answers, answer{seat: s, allowed: listed(w.partyIn(s))})
		}
	}
	return answers
}
