package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"roster.internal/shared/settings"
)

func helpOf(described ...settings.Setting) string {
	var help strings.Builder
	settings.Print(&help, described)
	return help.String()
}

func TestEachSettingIsListedOnceUnderThoseThatTakeIt(t *testing.T) {
	common := settings.Setting{Name: "SCOPES", Default: "openid profile", Help: "a|b"}
	page, err := render([]program{
		{"edge", helpOf(common, settings.Setting{Name: "KEY", FromFile: true, Required: true, Help: "for <origin>"})},
		{"owner", helpOf(common, settings.Setting{Name: "GRANTS", Help: "more callers"})},
	})
	require.NoError(t, err)
	const header = "\n\n| Setting | Default | Meaning |\n| --- | --- | --- |\n"
	require.Equal(t,
		"\n## edge, owner"+header+"| `SCOPES` | `openid profile` | a\\|b |\n"+
			"\n## edge"+header+"| `KEY`, `KEY_FILE` | required | for &lt;origin> |\n"+
			"\n## owner"+header+"| `GRANTS` |  | more callers |\n",
		page)
}

func TestHelpWithoutSettingsIsAnError(t *testing.T) {
	_, err := render([]program{{"edge", "Usage: edge\n"}})
	require.ErrorContains(t, err, "edge")
}
