package main

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"roster.internal/contracts/projectv1"
)

const waldur = "waldur"

type sourcesCommands struct {
	List     listSourcesCommand    `cmd:"" default:"1" help:"List the sources and their Projects by state."`
	Enrol    enrolCommand          `cmd:"" aliases:"enroll" help:"Mirror a Waldur customer, relabel it, or undo its withdrawal."`
	Withdraw withdrawSourceCommand `cmd:"" help:"Stop mirroring a customer. Its Projects answer no until it is enrolled again."`
}

type listSourcesCommand struct{}

func (*listSourcesCommand) Run(ctx context.Context, s *session) error {
	status, err := ask(ctx, s, projectv1.GetStatus, &projectv1.GetStatusRequest{Limit: 1})
	if err != nil {
		return err
	}
	sources := []any{}
	for _, source := range status.GetSources() {
		sources = append(sources, jsonValue(source))
	}
	s.result(object{"sources": sources}, func() { printSources(s.printer, status) })
	return nil
}

func printSources(p *printer, status *projectv1.GetStatusResponse) {
	rows := [][]any{{"SOURCE", "STATE", "GENERATION", "PROJECTS", "LAST SURVEY"}}
	for _, source := range status.GetSources() {
		var projects []string
		for _, state := range []string{"ready", "importing", "pending", "failed", "expired", "removed", "closed", "withdrawn"} {
			if n := source.GetProjects()[state]; n > 0 {
				projects = append(projects, fmt.Sprint(n, " ", state))
			}
		}
		enrolment, survey := source.GetEnrolment(), source.GetSurvey()
		rows = append(rows, []any{
			sourceName(enrolment), pick(enrolment.GetWithdrawn(), "withdrawn", "enrolled"), enrolment.GetGeneration(), strings.Join(projects, ", "),
			strings.TrimSpace(relative(survey.GetFinishedAt(), status.GetNow().AsTime()) + " " + survey.GetFailure()),
		})
	}
	p.table(rows...)
}

type sourceArgument struct {
	Customer string `arg:"" help:"The Waldur customer's UUID, or INSTANCE/UUID as it is listed."`
	Instance string `help:"The worker's WALDUR_INSTANCE. Needed only if there are several."`
	Provider string `default:"waldur" help:"The kind of provider."`
}

func (a sourceArgument) resolve(ctx context.Context, s *session) (*projectv1.Source, error) {
	source := &projectv1.Source{
		Provider: strings.ToLower(strings.TrimSpace(a.Provider)), Instance: strings.TrimSpace(a.Instance), Scope: strings.Trim(a.Customer, "/ \t\r\n"),
	}
	if slash := strings.LastIndex(source.Scope, "/"); slash >= 0 && source.Instance == "" {
		source.Instance, source.Scope = source.Scope[:slash], source.Scope[slash+1:]
	}
	if source.Provider == waldur {
		id, err := uuid.Parse(source.Scope)
		if err != nil {
			return nil, fmt.Errorf("%q is not a Waldur customer's UUID", a.Customer)
		}
		source.Scope = waldurForm(id)
	}
	if source.Instance != "" {
		return source, nil
	}
	var err error
	source.Instance, err = onlyInstance(ctx, s, source.Provider)
	return source, err
}

// onlyInstance gives the instance that is enrolled or, before any is, the worker's.
func onlyInstance(ctx context.Context, s *session, provider string) (string, error) {
	status, err := ask(ctx, s, projectv1.GetStatus, &projectv1.GetStatusRequest{Limit: 1})
	if err != nil {
		return "", err
	}
	var instances []string
	for _, known := range enrolled(status) {
		if source := known.GetEnrolment().GetSource(); source.GetProvider() == provider && !slices.Contains(instances, source.GetInstance()) {
			instances = append(instances, source.GetInstance())
		}
	}
	switch len(instances) {
	case 0:
		if d := diagnose(ctx, s); d.worker.GetProvider() == provider {
			return d.worker.GetInstance(), nil
		}
		return "", errors.New("no source is enrolled and no worker answers: give --instance")
	case 1:
		return instances[0], nil
	}
	return "", fmt.Errorf("give --instance: one of %s", strings.Join(instances, ", "))
}

func waldurForm(id uuid.UUID) string { return hex.EncodeToString(id[:]) }

type enrolCommand struct {
	sourceArgument
	Label string `help:"A name to show beside the UUID."`
}

func (c *enrolCommand) Run(ctx context.Context, s *session) error {
	source, err := c.resolve(ctx, s)
	if err != nil {
		return err
	}
	response, err := ask(ctx, s, projectv1.EnrolSource, &projectv1.EnrolSourceRequest{Source: source, Label: strings.TrimSpace(c.Label)})
	if err != nil {
		return err
	}
	s.result(response, func() { printEnrolment(s.printer, response.GetEnrolment(), response.GetChanged()) })
	return nil
}

type withdrawSourceCommand struct{ sourceArgument }

func (c *withdrawSourceCommand) Run(ctx context.Context, s *session) error {
	source, err := c.resolve(ctx, s)
	if err != nil {
		return err
	}
	response, err := ask(ctx, s, projectv1.WithdrawSource, &projectv1.WithdrawSourceRequest{Source: source})
	if err != nil {
		return err
	}
	s.result(response, func() { printEnrolment(s.printer, response.GetEnrolment(), response.GetChanged()) })
	return nil
}

func printEnrolment(p *printer, enrolment *projectv1.Enrolment, changed bool) {
	p.line("%s %s %s, at generation %d.", sourceName(enrolment), pick(changed, "is now", "was already"),
		pick(enrolment.GetWithdrawn(), "withdrawn", "enrolled"), enrolment.GetGeneration())
}
