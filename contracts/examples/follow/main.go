// Command follow prints each Project as it changes, and asks the owner which of its members may manage access.
// It takes NATS_URL, NATS_USER and NATS_PASSWORD from the environment, as in the env file of make run.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/follower"
	"roster.internal/contracts/projectv1"
)

const capability = "project.access.manage"

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	url, user, password := os.Getenv("NATS_URL"), os.Getenv("NATS_USER"), os.Getenv("NATS_PASSWORD")
	if url == "" || user == "" || password == "" {
		return errors.New("set NATS_URL, NATS_USER and NATS_PASSWORD; with make run: set -a; . .stack/env; set +a")
	}
	client, err := broker.Connect(url, user, password)
	if err != nil {
		return err
	}
	defer client.Close()

	var projects *follower.Follower
	projects = follower.New(client, follower.Options{
		OnChange: func(id string) { show(ctx, client, projects, id) },
		OnError:  func(err error) { log.Print(err) },
	})
	return projects.Run(ctx)
}

func show(ctx context.Context, client *broker.Client, projects *follower.Follower, id string) {
	project, err := projects.Get(id)
	switch {
	case err != nil:
		fmt.Printf("%s: %v\n", id, err)
	case project.Stale:
		fmt.Printf("%q is stale, and was last seen %s\n", project.View.GetName(), project.View.GetLifecycle())
	default:
		fmt.Printf("%q is %s at revision %d\n", project.View.GetName(), project.View.GetLifecycle(), project.View.GetRevision())
		for _, member := range project.View.GetMembers() {
			fmt.Printf("  %s %s, %s: %s\n", member.GetPartyId(), member.GetRole(), capability, check(ctx, client, id, member.GetPartyId()))
		}
	}
}

// check asks the owner: the copy is for display, and must not decide who may act.
func check(ctx context.Context, client *broker.Client, projectID, partyID string) string {
	answer, err := projectv1.CheckProjectCapability.Call(ctx, client, &projectv1.CheckProjectCapabilityRequest{
		ProjectId: projectID, PartyId: partyID, Capability: capability,
	})
	switch {
	case err != nil:
		return fmt.Sprintf("no answer (%s)", broker.CodeOf(err))
	case answer.GetAllowed():
		return "yes"
	}
	return fmt.Sprintf("no (%s)", answer.GetReason())
}
