// Command project-owner keeps the canonical copy of every Project and answers all questions about access to them.
package main

import (
	"context"

	"github.com/jonboulle/clockwork"

	"roster.internal/contracts/broker"
	"roster.internal/project-owner/internal/owner"
	"roster.internal/shared/service"
)

func main() {
	service.CapGCPercent(70) // Nearly all that it holds is its copy of the Projects, so each percent costs much.
	service.Main(broker.OwnerCaller, func(ctx context.Context, config owner.Config, runtime *service.Runtime) error {
		return owner.Run(ctx, config, runtime, clockwork.NewRealClock())
	})
}
