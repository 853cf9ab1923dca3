package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"roster.internal/contracts/assertion"
	"roster.internal/http-edge/internal/fixture"
	"roster.internal/http-edge/internal/store"
	"roster.internal/shared/rpc"
	"roster.internal/shared/settings"
)

const maxDrainDelay = 10 * time.Second

type config struct {
	settings.Common
	rpc.Broker

	Addr           settings.Address `env:"EDGE_ADDR" envDefault:"127.0.0.1:8080" help:"where the API and the page listen"`
	PublicOrigin   settings.WebURL  `env:"EDGE_PUBLIC_ORIGIN,required" help:"the edge as browsers see it, such as https://roster.example.org; it governs the callback, cross-site checks, Secure cookies and the audience of assertions"`
	TrustedProxies networks         `env:"EDGE_TRUSTED_PROXIES" help:"addresses or CIDR ranges, separated by commas, whose X-Forwarded-For names the client for rate limits; none if unset"`

	ValkeyURL    settings.Secret `env:"VALKEY_URL,required" help:"where sessions are kept: redis://user:password@host:6379/0, or rediss:// for TLS"`
	ValkeyCAFile string          `env:"VALKEY_CA_FILE" help:"certificates that sign Valkey's; the system's if unset"`

	Issuer       settings.WebURL `env:"OIDC_ISSUER,required" help:"the identity provider's issuer URL"`
	ClientID     string          `env:"OIDC_CLIENT_ID,required" help:"the edge's client there, registered with the redirect URI <public origin>/auth/callback"`
	ClientSecret settings.Secret `env:"OIDC_CLIENT_SECRET,required" help:"that client's secret"`
	Scopes       string          `env:"EDGE_OIDC_SCOPES" envDefault:"openid profile" help:"the scopes to ask for, separated by spaces or commas"`
	Backchannel  settings.WebURL `env:"EDGE_OIDC_BACKCHANNEL_URL" help:"where the edge reaches the issuer, if not where browsers do; without a path it replaces only the origin"`

	SessionIdle     time.Duration `env:"EDGE_SESSION_IDLE" envDefault:"1h" help:"a session ends when unused for this long"`
	SessionLifetime time.Duration `env:"EDGE_SESSION_LIFETIME" envDefault:"12h" help:"a session ends this long after its sign-in"`
	GatewayKeysFile string        `env:"EDGE_GATEWAY_KEYS_FILE" help:"a JSON Web Key Set with the public keys of the enrolled gateways; none if unset"`

	MaxConnections int           `env:"EDGE_MAX_CONNECTIONS" envDefault:"4096" help:"open connections; any more get 503"`
	MaxInFlight    int           `env:"EDGE_MAX_IN_FLIGHT" envDefault:"1024" help:"requests handled at once, plus an eighth as many sign-ins and invitation reads each; any more get 503"`
	SignInRate     int           `env:"EDGE_SIGN_IN_RATE" envDefault:"3000" help:"sign-in requests a minute from one address, of which a sign-in takes two; any more get 429"`
	DrainDelay     time.Duration `env:"EDGE_DRAIN_DELAY" envDefault:"0s" help:"how long to keep accepting connections after SIGTERM, while a load balancer notices /readyz; 10s at most"`

	Fixtures           string `env:"API_PROJECT_READ_FIXTURES" exact:"true" envDefault:"false" help:"exactly true serves synthetic members and invitations; for development only"`
	MembersFixture     string `env:"API_PROJECT_MEMBERS_FIXTURE" help:"with fixtures on: members (if unset), members-empty, members-name-absent, 401, 404 or 503"`
	InvitationsFixture string `env:"API_PROJECT_INVITATIONS_FIXTURE" help:"with fixtures on: invitations (if unset), invitations-empty, 401, 404 or 503"`
}

// Validate names each bad setting.
func (c config) Validate() error {
	_, valkeyErr := store.Options(c.ValkeyURL.Reveal(), c.ValkeyCAFile)
	_, keysErr := c.gatewayKeys()
	return errors.Join(
		c.Broker.Validate(),
		valkeyErr,
		keysErr,
		demand(c.origin().Path == "", "EDGE_PUBLIC_ORIGIN: must have no path"),
		c.demandTLS("EDGE_PUBLIC_ORIGIN", c.PublicOrigin),
		c.demandTLS("OIDC_ISSUER", c.Issuer),
		c.demandTLS("EDGE_OIDC_BACKCHANNEL_URL", c.Backchannel),
		demand(slices.Contains(c.scopes(), "openid"), "EDGE_OIDC_SCOPES: must include openid"),
		demand(c.SessionIdle >= time.Second, "EDGE_SESSION_IDLE: must be at least 1s"),
		demand(c.SessionLifetime >= time.Second, "EDGE_SESSION_LIFETIME: must be at least 1s"),
		demand(c.MaxConnections > 0, "EDGE_MAX_CONNECTIONS: must be positive"),
		demand(c.MaxInFlight > 0, "EDGE_MAX_IN_FLIGHT: must be positive"),
		demand(c.SignInRate > 0, "EDGE_SIGN_IN_RATE: must be positive"),
		demand(c.DrainDelay >= 0 && c.DrainDelay <= maxDrainDelay, "EDGE_DRAIN_DELAY: must be from 0s to "+maxDrainDelay.String()),
		demand(c.fixturesOn() || c.Fixtures == "false", "API_PROJECT_READ_FIXTURES: must be exactly true or false"),
		demand(!c.fixturesOn() || c.Development(), "API_PROJECT_READ_FIXTURES: fixtures are refused unless APP_ENV is local or development"),
		c.demandScenario("API_PROJECT_MEMBERS_FIXTURE", c.MembersFixture, fixture.MembersScenarios),
		c.demandScenario("API_PROJECT_INVITATIONS_FIXTURE", c.InvitationsFixture, fixture.InvitationsScenarios),
	)
}

func demand(holds bool, problem string) error {
	if holds {
		return nil
	}
	return errors.New(problem)
}

func (c config) demandTLS(name string, address settings.WebURL) error {
	return demand(!address.Exposed() || c.Development(), name+": must be https unless it is loopback, or APP_ENV is local or development")
}

func (c config) demandScenario(name, scenario string, known []string) error {
	switch {
	case scenario == "":
		return nil
	case !slices.Contains(known, scenario):
		return fmt.Errorf("%s: %q is not one of %s", name, scenario, strings.Join(known, ", "))
	}
	return demand(c.fixturesOn(), name+": remove it, or set API_PROJECT_READ_FIXTURES to true")
}

func (c config) fixturesOn() bool { return c.Fixtures == "true" }

func (c config) scenarios() (members, invitations string) {
	return cmp.Or(c.MembersFixture, fixture.MembersScenarios[0]), cmp.Or(c.InvitationsFixture, fixture.InvitationsScenarios[0])
}

func (c config) scopes() []string { return splitList(c.Scopes) }

// origin is the public origin as browsers write it in the Origin header: without a default port.
func (c config) origin() *url.URL {
	origin := parse(c.PublicOrigin)
	origin.Host = strings.TrimSuffix(origin.Host, map[string]string{"http": ":80", "https": ":443"}[origin.Scheme])
	return origin
}

func (c config) gatewayKeys() (keys assertion.Keys, err error) {
	if c.GatewayKeysFile == "" {
		return nil, nil
	}
	document, err := os.ReadFile(c.GatewayKeysFile)
	if err == nil {
		keys, err = assertion.ParseKeys(document)
	}
	if err != nil {
		return nil, fmt.Errorf("EDGE_GATEWAY_KEYS_FILE: %w", err)
	}
	return keys, nil
}

func parse(address settings.WebURL) *url.URL {
	parsed, _ := url.Parse(string(address)) // A WebURL has been parsed before, or is empty.
	return parsed
}

func splitList(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }

// networks is a list of addresses and CIDR ranges.
type networks []netip.Prefix

func (n *networks) UnmarshalText(text []byte) error {
	for _, entry := range splitList(string(text)) {
		network, err := netip.ParsePrefix(entry)
		if address, addressErr := netip.ParseAddr(entry); addressErr == nil {
			network, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return fmt.Errorf("%q is neither an address nor a CIDR range", entry)
		}
		*n = append(*n, network)
	}
	return nil
}
