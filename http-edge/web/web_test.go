package web_test

import (
	"io/fs"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"roster.internal/http-edge/web"
)

func TestEveryFileThePageLinksIsEmbedded(t *testing.T) {
	index, err := fs.ReadFile(web.Files, "index.html")
	require.NoError(t, err)

	links := regexp.MustCompile(`(?:src|href)="/([^"]*)"`).FindAllSubmatch(index, -1)
	require.NotEmpty(t, links)
	for _, link := range links {
		_, err := fs.Stat(web.Files, string(link[1]))
		require.NoError(t, err)
	}
}
