// Package settings reads a service's configuration from the environment.
//
// A configuration is a struct that embeds Common and tags its fields for caarlos0/env. The tag `help` documents a
// setting, and `exact:"true"` keeps the spaces around its value.
package settings

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/caarlos0/env/v11"
)

// Common is what every service takes.
type Common struct {
	AppEnv   string     `env:"APP_ENV" envDefault:"production" help:"local and development allow what is for development only; anything else is production"`
	LogLevel slog.Level `env:"LOG_LEVEL" envDefault:"info" help:"debug, info, warn or error"`
	OpsAddr  Address    `env:"OPS_ADDR" envDefault:"127.0.0.1:9090" help:"where /healthz, /readyz, /metrics and /debug/pprof/ listen; keep it private"`
}

// Development reports whether development shortcuts may run.
func (c Common) Development() bool {
	return strings.EqualFold(c.AppEnv, "local") || strings.EqualFold(c.AppEnv, "development")
}

// Base gives the Common of a configuration that embeds it.
func (c Common) Base() Common { return c }

// Config is a service's configuration.
type Config interface {
	Base() Common
	// Validate joins one error for each bad setting, each beginning with the setting's name. It also runs when some
	// settings did not parse; they are then zero, and what it says of them is dropped.
	Validate() error
}

// Load reads a configuration from KEY=value pairs, and reports every bad setting together.
func Load[T Config](environ []string) (T, error) {
	described := Describe[T]()
	values, problems := gather(described, env.ToMap(environ))

	var config T
	if aggregate, ok := errors.AsType[env.AggregateError](env.ParseWithOptions(&config, env.Options{Environment: values})); ok {
		for _, err := range aggregate.Errors {
			problems = append(problems, nameSetting(described, err))
		}
	}
	for _, setting := range described {
		if setting.Secret && !config.Base().Development() && strings.Contains(values[setting.Name], DemoSecretMark) {
			problems = append(problems, fmt.Errorf("%s: a demo secret is refused unless APP_ENV is local or development", setting.Name))
		}
	}
	for _, err := range flatten(config.Validate()) {
		name, _, _ := strings.Cut(err.Error(), ":")
		if !slices.ContainsFunc(problems, func(known error) bool { return strings.HasPrefix(known.Error(), name+":") }) {
			problems = append(problems, err)
		}
	}
	return config, errors.Join(problems...)
}

// gather picks out the described settings, trimmed, with secrets read from their files. Empty counts as unset.
func gather(described []Setting, environ map[string]string) (map[string]string, []error) {
	values := map[string]string{}
	var problems []error
	for _, setting := range described {
		value := environ[setting.Name]
		if path := strings.TrimSpace(environ[setting.Name+fileSuffix]); setting.FromFile && path != "" {
			content, err := os.ReadFile(path)
			if err == nil && value != "" {
				err = fmt.Errorf("set this or %s, not both", setting.Name)
			}
			if err != nil {
				problems = append(problems, fmt.Errorf("%s%s: %w", setting.Name, fileSuffix, err))
			}
			value = strings.TrimPrefix(string(content), "\ufeff")
		}
		if !setting.exact {
			value = strings.TrimSpace(value)
		}
		if value != "" {
			values[setting.Name] = value
		}
	}
	return values, problems
}

// nameSetting rewords the parser's errors, which name Go fields.
func nameSetting(described []Setting, err error) error {
	if missing, ok := errors.AsType[env.VarIsNotSetError](err); ok {
		return fmt.Errorf("%s: required", missing.Key)
	}
	if bad, ok := errors.AsType[env.ParseError](err); ok {
		for _, setting := range described {
			if setting.field.Name == bad.Name && setting.field.Type == bad.Type {
				return fmt.Errorf("%s: %w", setting.Name, bad.Err)
			}
		}
	}
	return err
}

func flatten(err error) []error {
	if err == nil {
		return nil
	}
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return []error{err}
	}
	var all []error
	for _, inner := range joined.Unwrap() {
		all = append(all, flatten(inner)...)
	}
	return all
}

const fileSuffix = "_FILE"

// Setting documents one environment variable.
type Setting struct {
	Name, Default, Help string
	Required, Secret    bool
	// FromFile means that Name_FILE may name a file with the value.
	FromFile bool

	exact bool
	field reflect.StructField
}

// Describe lists the settings of a configuration, in the order of its fields.
func Describe[T any]() []Setting {
	described := describe(reflect.TypeFor[T]())
	for i, setting := range described {
		// A service that declares NAME_FILE reads that file itself.
		declared := slices.ContainsFunc(described, func(other Setting) bool { return other.Name == setting.Name+fileSuffix })
		described[i].FromFile = setting.Secret && !declared
	}
	return described
}

func describe(config reflect.Type) []Setting {
	var described []Setting
	for field := range config.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("env"), ",")
		switch {
		case name != "":
			described = append(described, Setting{
				Name:     name,
				Default:  field.Tag.Get("envDefault"),
				Help:     field.Tag.Get("help"),
				Required: strings.Contains(options, "required"),
				Secret:   field.Type == reflect.TypeFor[Secret](),
				exact:    field.Tag.Get("exact") == "true",
				field:    field,
			})
		case field.IsExported() && field.Type.Kind() == reflect.Struct:
			described = append(described, describe(field.Type)...)
		}
	}
	return described
}
