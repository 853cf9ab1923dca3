package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/caarlos0/env/v11"

	"roster.internal/shared/settings"
)

var errSettings = errors.New("bad settings")

type config struct {
	URL      string          `env:"ROSTERCTL_NATS_URL" help:"the broker; if unset, the ROSTERCTL_ settings are read from $STACK_DIR/env"`
	User     string          `env:"ROSTERCTL_NATS_USER" envDefault:"rosterctl" help:"the operator's broker user"`
	Password settings.Secret `env:"ROSTERCTL_NATS_PASSWORD" help:"that user's password"`
	CAFile   string          `env:"ROSTERCTL_NATS_CA_FILE" help:"certificates that sign the broker's; the system's if unset"`
	StackDir string          `env:"STACK_DIR" envDefault:".stack" help:"where make run keeps its state"`
}

// Base lets a demo password through. It is for the broker to refuse one, not for its client.
func (config) Base() settings.Common { return settings.Common{AppEnv: "local"} }

// Validate names each bad setting.
func (c config) Validate() error {
	if c.URL != "" && c.Password == "" {
		return errors.New("ROSTERCTL_NATS_PASSWORD: required, or else ROSTERCTL_NATS_PASSWORD_FILE")
	}
	return nil
}

// loadConfig takes the stack's settings only together with its URL, so its password goes to no other broker.
func loadConfig(environ []string) (config, error) {
	loaded, err := settings.Load[config](environ)
	if err != nil || loaded.URL != "" {
		return loaded, err
	}
	path := filepath.Join(loaded.StackDir, "env")
	content, err := os.ReadFile(path)
	if err != nil {
		return loaded, fmt.Errorf("ROSTERCTL_NATS_URL: required unless make run is running with this STACK_DIR (%w)", err)
	}
	stack := env.ToMap(strings.Split(string(content), "\n"))
	loaded.URL = strings.TrimSpace(stack["ROSTERCTL_NATS_URL"])
	if loaded.Password == "" {
		loaded.User = cmp.Or(strings.TrimSpace(stack["ROSTERCTL_NATS_USER"]), loaded.User)
		loaded.Password = settings.Secret(strings.TrimSpace(stack["ROSTERCTL_NATS_PASSWORD"]))
	}
	if loaded.URL == "" {
		return loaded, fmt.Errorf("ROSTERCTL_NATS_URL: neither set nor in %s", path)
	}
	return loaded, loaded.Validate()
}

func printHelp(options kong.HelpOptions, parsed *kong.Context) error {
	if err := kong.DefaultHelpPrinter(options, parsed); err != nil || parsed.Selected() != nil {
		return err
	}
	fmt.Fprint(parsed.Stdout, "\nSettings, from the environment:\n")
	settings.Print(parsed.Stdout, settings.Describe[config]())
	return nil
}
