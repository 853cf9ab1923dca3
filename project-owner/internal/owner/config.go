package owner

import (
	"errors"
	"fmt"
	"time"

	"roster.internal/project-owner/internal/natsapi"
	"roster.internal/project-owner/internal/project"
	"roster.internal/shared/database"
	"roster.internal/shared/rpc"
	"roster.internal/shared/settings"
)

// Config is the owner's settings.
type Config struct {
	settings.Common
	Broker rpc.Broker

	DatabaseURL     settings.Secret `env:"OWNER_DATABASE_URL,required" help:"the Project database: a PostgreSQL primary, reached directly and not through a pooler"`
	FreshnessBudget time.Duration   `env:"OWNER_FRESHNESS_BUDGET" envDefault:"2m" help:"how long a read vouches for a Project; at most 5m"`
	Grants          string          `env:"OWNER_GRANTS" help:"more callers and their operations, as in billing=reader;portal=CheckProjectCapability,GetProjects"`
}

// Validate names each bad setting.
func (c Config) Validate() error {
	problems := []error{c.Broker.Validate(), database.CheckURL("OWNER_DATABASE_URL", c.DatabaseURL.Reveal())}
	if c.FreshnessBudget <= 0 || c.FreshnessBudget > project.MaxBudget {
		problems = append(problems, errors.New("OWNER_FRESHNESS_BUDGET: must be positive and at most 5m"))
	}
	if _, err := natsapi.Grants(c.Grants); err != nil {
		problems = append(problems, fmt.Errorf("OWNER_GRANTS: %w", err))
	}
	return errors.Join(problems...)
}
