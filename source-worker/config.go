package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"roster.internal/shared/rpc"
	"roster.internal/shared/settings"
	"roster.internal/source-worker/internal/source"
	"roster.internal/source-worker/internal/waldur"
)

type config struct {
	settings.Common
	rpc.Broker

	URL          settings.WebURL  `env:"WALDUR_URL,required" help:"Waldur's origin, such as https://waldur.example.org"`
	Token        settings.Secret  `env:"WALDUR_TOKEN" help:"a token of a support user or a customer owner; set this or WALDUR_TOKEN_FILE"`
	TokenFile    string           `env:"WALDUR_TOKEN_FILE" help:"a file with the token, which may be replaced while the worker runs"`
	Customers    customers        `env:"WALDUR_CUSTOMERS" help:"UUIDs of the customers to enrol at start, separated by commas; rosterctl can enrol others"`
	Instance     instanceName     `env:"WALDUR_INSTANCE" envDefault:"waldur" help:"a name for this Waldur; it is part of every Project's identity, so never change it"`
	Roles        waldur.Roles     `env:"WALDUR_ROLES" envDefault:"PROJECT.MANAGER=project-administrator,PROJECT.ADMIN=developer,PROJECT.MEMBER=developer" help:"the whole role mapping, by exact role name or role UUID"`
	RateLimit    float64          `env:"WALDUR_RATE_LIMIT" envDefault:"200" help:"requests per second from this replica"`
	Concurrency  int              `env:"WALDUR_CONCURRENCY" envDefault:"8" help:"requests at once from this replica"`
	NoticeAddr   settings.Address `env:"WORKER_NOTICE_ADDR" envDefault:"127.0.0.1:8081" help:"where webhooks are taken"`
	NoticeSecret settings.Secret  `env:"WORKER_NOTICE_SECRET" help:"the last part of the webhook URL, /notices/<secret>; webhooks are off if unset"`
}

var secretPattern = regexp.MustCompile(`^[A-Za-z0-9._~=+-]{16,128}$`)

func (c config) Validate() error {
	problems := []error{c.Broker.Validate()}
	if c.URL.Exposed() && !c.Development() {
		problems = append(problems, errors.New("WALDUR_URL: must use https, unless it is on loopback or APP_ENV is local or development"))
	}
	if _, err := c.token(); err != nil {
		problems = append(problems, err)
	}
	if !(c.RateLimit >= 1 && c.RateLimit <= 1e6) {
		problems = append(problems, errors.New("WALDUR_RATE_LIMIT: must be from 1 to 1000000"))
	}
	if c.Concurrency < 1 || c.Concurrency > 256 {
		problems = append(problems, errors.New("WALDUR_CONCURRENCY: must be from 1 to 256"))
	}
	if c.NoticeSecret != "" && !secretPattern.MatchString(c.NoticeSecret.Reveal()) {
		problems = append(problems, errors.New("WORKER_NOTICE_SECRET: must be 16 to 128 letters, digits or ._~=+- (try: openssl rand -hex 24)"))
	}
	return errors.Join(problems...)
}

func (c config) origin() string { return strings.TrimSuffix(string(c.URL), "/api") }

func (c config) token() (*waldur.Token, error) {
	if (c.Token == "") == (c.TokenFile == "") {
		return nil, errors.New("WALDUR_TOKEN: set either this or WALDUR_TOKEN_FILE")
	}
	name, open, value := "WALDUR_TOKEN", waldur.FixedToken, c.Token.Reveal()
	if c.TokenFile != "" {
		name, open, value = "WALDUR_TOKEN_FILE", waldur.FileToken, c.TokenFile
	}
	token, err := open(value)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if !c.Development() && token.Contains(settings.DemoSecretMark) {
		return nil, fmt.Errorf("%s: a demo secret is refused unless APP_ENV is local or development", name)
	}
	return token, nil
}

// reads is how many routine reads keep the request budget busy, while each still ends within a second or so.
func (c config) reads() int { return max(min(2*c.Concurrency, int(c.RateLimit/5)), 1) }

type customers struct{ ids []source.ID }

func (c *customers) UnmarshalText(text []byte) error {
	for field := range strings.FieldsFuncSeq(string(text), func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		id, err := source.ParseID(field)
		if err != nil || id.IsZero() {
			return fmt.Errorf("%q is not a customer's UUID", field)
		}
		if !slices.Contains(c.ids, id) {
			c.ids = append(c.ids, id)
		}
	}
	return nil
}

type instanceName string

var instancePattern = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,62}$`)

func (n *instanceName) UnmarshalText(text []byte) error {
	*n = instanceName(strings.ToLower(string(text)))
	if !instancePattern.MatchString(string(*n)) {
		return errors.New("must be up to 63 letters, digits, dots, - and _")
	}
	return nil
}
