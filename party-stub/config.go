package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"roster.internal/contracts/partyv1"
	"roster.internal/party-stub/internal/devoidc"
	"roster.internal/party-stub/internal/natsapi"
	"roster.internal/party-stub/internal/party"
	"roster.internal/shared/database"
	"roster.internal/shared/rpc"
	"roster.internal/shared/settings"
)

type config struct {
	settings.Common
	rpc.Broker

	DatabaseURL   settings.Secret `env:"PARTY_DATABASE_URL,required" help:"this service's own PostgreSQL database"`
	TrustedIssuer settings.WebURL `env:"PARTY_TRUSTED_ISSUER" help:"the issuer whose sign-ins are matched to provider usernames; required unless the development provider is that issuer"`
	UsernameClaim string          `env:"PARTY_USERNAME_CLAIM" envDefault:"sub" help:"the ID token claim that equals a person's provider username; people must not be able to choose its value"`
	PolicyVersion string          `env:"PARTY_POLICY_VERSION" envDefault:"1" help:"the acceptable-use policy's version; after a change, everyone accepts again"`
	PolicyURL     string          `env:"PARTY_POLICY_URL" help:"where people read the policy; required in production"`
	Grants        string          `env:"PARTY_GRANTS" help:"operations for more callers, as in portal=GetParties;helpdesk=FindPerson,EndSessions"`

	OIDCAddr         settings.Address `env:"PARTY_OIDC_ADDR" help:"development only: where the identity provider that signs anyone in listens; off if unset"`
	OIDCIssuer       settings.WebURL  `env:"PARTY_OIDC_ISSUER" help:"that provider's URL as browsers see it; it may have a path"`
	OIDCClientID     string           `env:"PARTY_OIDC_CLIENT_ID" help:"its one client"`
	OIDCClientSecret settings.Secret  `env:"PARTY_OIDC_CLIENT_SECRET" help:"that client's secret"`
	OIDCRedirectURLs string           `env:"PARTY_OIDC_REDIRECT_URLS" help:"that client's exact callback URLs, separated by commas"`
	OIDCUsers        devoidc.Users    `env:"PARTY_OIDC_USERS" help:"the people that its page offers, as subject=Name,subject=Name"`
}

// Validate names each bad setting.
func (c config) Validate() error {
	problems := []error{c.Broker.Validate(), database.CheckURL("PARTY_DATABASE_URL", c.DatabaseURL.Reveal())}
	refuse := func(bad bool, message string) {
		if bad {
			problems = append(problems, errors.New(message))
		}
	}

	if _, err := natsapi.Grants(c.Grants); err != nil {
		problems = append(problems, fmt.Errorf("PARTY_GRANTS: %w", err))
	}
	refuse(c.TrustedIssuer == "" && c.OIDCAddr == "", "PARTY_TRUSTED_ISSUER: required")
	refuse(c.UsernameClaim == "email" || c.UsernameClaim == "name", "PARTY_USERNAME_CLAIM: an email address or a name does not identify a person")
	refuse(len(c.PolicyVersion) > 64, "PARTY_POLICY_VERSION: must be at most 64 bytes")
	refuse(c.PolicyURL == "" && !c.Development(), "PARTY_POLICY_URL: required in production")
	refuse(c.PolicyURL != "" && !isWebURL(c.PolicyURL), "PARTY_POLICY_URL: must be a URL that begins with http:// or https://")

	if c.OIDCAddr != "" {
		refuse(!c.Development(), "PARTY_OIDC_ADDR: the development identity provider is refused unless APP_ENV is local or development")
		refuse(c.OIDCIssuer == "", "PARTY_OIDC_ISSUER: required with PARTY_OIDC_ADDR")
		refuse(c.OIDCClientID == "", "PARTY_OIDC_CLIENT_ID: required with PARTY_OIDC_ADDR")
		refuse(c.OIDCClientSecret == "", "PARTY_OIDC_CLIENT_SECRET: required with PARTY_OIDC_ADDR")
		redirects := c.identityProvider().RedirectURLs
		refuse(len(redirects) == 0, "PARTY_OIDC_REDIRECT_URLS: required with PARTY_OIDC_ADDR")
		for _, redirect := range redirects {
			refuse(!isWebURL(redirect) || strings.Contains(redirect, "#"),
				fmt.Sprintf("PARTY_OIDC_REDIRECT_URLS: %q is not an http or https URL without a fragment", redirect))
		}
	}
	return errors.Join(problems...)
}

func (c config) trust() party.Trust {
	return party.Trust{Issuer: string(cmp.Or(c.TrustedIssuer, c.OIDCIssuer)), Claim: c.UsernameClaim}
}

func (c config) policy() *partyv1.Policy {
	// Development against a real identity provider has no page of ours to point at.
	fallback := "about:blank"
	if c.OIDCAddr != "" {
		fallback = string(c.OIDCIssuer) + devoidc.PolicyPath
	}
	return &partyv1.Policy{Version: c.PolicyVersion, Url: cmp.Or(c.PolicyURL, fallback)}
}

func (c config) identityProvider() devoidc.Config {
	return devoidc.Config{
		Issuer:       string(c.OIDCIssuer),
		ClientID:     c.OIDCClientID,
		ClientSecret: c.OIDCClientSecret.Reveal(),
		RedirectURLs: strings.Fields(strings.ReplaceAll(c.OIDCRedirectURLs, ",", " ")),
		Users:        c.OIDCUsers,
	}
}

func isWebURL(text string) bool {
	parsed, err := url.Parse(text)
	return err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Hostname() != ""
}
