package main

import (
	"errors"
	"fmt"

	"roster.internal/provider-stub/internal/waldur"
	"roster.internal/provider-stub/internal/webhook"
	"roster.internal/shared/settings"
)

type config struct {
	settings.Common
	Addr       settings.Address `env:"STUB_ADDR" envDefault:"127.0.0.1:8090" help:"where the Waldur API, the control API and the page listen; the last two need no credential, so keep it private"`
	Token      settings.Secret  `env:"STUB_TOKEN,required" help:"the token that the Waldur API accepts, with a support user's reach; one that starts with w_ is sent as Bearer"`
	WebhookURL settings.Secret  `env:"STUB_WEBHOOK_URL" help:"where changes are announced; unset, nowhere"`
	StateFile  string           `env:"STUB_STATE_FILE" help:"keeps the data across restarts; unset, it is in memory only"`
	Demo       bool             `env:"STUB_DEMO" envDefault:"true" help:"begin with the demo Projects when there is no saved state"`
}

func (c config) Validate() error {
	var problems []error
	if !c.Development() {
		problems = append(problems, errors.New("APP_ENV: provider-stub is for development only, and needs local or development"))
	}
	if err := waldur.CheckKey(c.Token.Reveal()); err != nil {
		problems = append(problems, fmt.Errorf("STUB_TOKEN: %w", err))
	}
	if err := webhook.CheckURL(c.WebhookURL.Reveal()); err != nil {
		problems = append(problems, fmt.Errorf("STUB_WEBHOOK_URL: %w", err))
	}
	return errors.Join(problems...)
}
