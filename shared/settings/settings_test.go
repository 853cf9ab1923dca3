package settings_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"roster.internal/shared/settings"
)

type config struct {
	settings.Common
	URL      settings.WebURL `env:"URL,required"`
	Password settings.Secret `env:"PASSWORD"`
	Wait     time.Duration   `env:"WAIT" envDefault:"1s"`
	Switch   string          `env:"SWITCH" exact:"true"`
}

func (c config) Validate() error {
	var problems []error
	if c.Wait <= 0 {
		problems = append(problems, errors.New("WAIT: must be positive"))
	}
	if c.Switch != "" && c.Switch != "true" {
		problems = append(problems, errors.New("SWITCH: must be true"))
	}
	return errors.Join(problems...)
}

func load(pairs ...string) (config, error) {
	return settings.Load[config](append([]string{"URL=https://example.org"}, pairs...))
}

func TestEveryBadSettingIsNamedOnce(t *testing.T) {
	_, err := settings.Load[config]([]string{"URL= ", "WAIT=soon", "SWITCH=true ", "LOG_LEVEL=loud", "OPS_ADDR=9090"})
	var named []string
	for line := range strings.Lines(err.Error()) {
		name, _, _ := strings.Cut(line, ":")
		named = append(named, name)
	}
	require.ElementsMatch(t, []string{"URL", "WAIT", "SWITCH", "LOG_LEVEL", "OPS_ADDR"}, named)
}

func TestValuesWorkAsPeopleTypeThem(t *testing.T) {
	loaded, err := load("URL= HTTPS://Example.ORG/Path/\n", "APP_ENV=Development ", "WAIT=", "LOG_LEVEL=DEBUG")
	require.NoError(t, err)
	require.EqualValues(t, "https://example.org/Path", loaded.URL)
	require.True(t, loaded.Development())
	require.Equal(t, time.Second, loaded.Wait)
}

func TestSecretsComeFromFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "password")
	require.NoError(t, os.WriteFile(path, []byte("\ufeffopen sesame\r\n"), 0o600))
	loaded, err := load("PASSWORD_FILE=" + path)
	require.NoError(t, err)
	require.Equal(t, "open sesame", loaded.Password.Reveal())

	_, err = load("PASSWORD_FILE="+path, "PASSWORD=other")
	require.ErrorContains(t, err, "PASSWORD_FILE: set this or PASSWORD")
	_, err = load("PASSWORD_FILE=" + path + ".missing")
	require.ErrorContains(t, err, "PASSWORD_FILE: ")
}

func TestSecretsAreNeverPrinted(t *testing.T) {
	loaded, err := load("PASSWORD=sesame")
	require.NoError(t, err)
	encoded, err := json.Marshal(loaded)
	require.NoError(t, err)
	_, urlErr := load("URL=https://user:sesame@example.org")
	require.Error(t, urlErr)
	require.NotContains(t, fmt.Sprintf("%+v %s %v", loaded, encoded, urlErr), "sesame")
}

func TestDemoSecretsAreForDevelopmentOnly(t *testing.T) {
	for appEnv, allowed := range map[string]bool{"": false, "production": false, "staging": false, "local": true, "development": true} {
		_, err := load("APP_ENV="+appEnv, "PASSWORD=postgres://owner:insecure-demo-1@db")
		require.Equal(t, allowed, err == nil, appEnv)
	}
}
