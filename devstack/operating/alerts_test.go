package operating_test

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roster.internal/devstack/stack"
	"roster.internal/devstack/stacktest"
	"roster.internal/devstack/stub"
)

// scrape gives the metrics of all the services, in Prometheus's text format.
func (s *suite) scrape(t require.TestingT) string {
	var all strings.Builder
	for _, process := range s.Processes() {
		if process.OpsURL == "" {
			continue
		}
		response, err := http.Get(process.OpsURL + "/metrics")
		require.NoError(t, err)
		_, err = io.Copy(&all, response.Body)
		response.Body.Close()
		require.NoError(t, err)
	}
	return all.String()
}

func manual(t *testing.T, page string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(stacktest.Checkout(), "docs", page))
	require.NoError(t, err)
	return string(content)
}

func matches(pattern, text string) [][]string {
	return regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1)
}

func TestTheAlertsRestOnMetricsThatExist(t *testing.T) {
	s := startSuite(t, nil)
	rules, operating, exported := manual(t, "alerts.yaml"), manual(t, "operating.md"), s.scrape(t)

	t.Run("before there is any trouble", func(t *testing.T) {
		selectors := matches(`expr: .*?(roster_\w+)(?:\{(\w+)=~?"([\w|]+)"\})?[\[)]`, rules)
		require.NotEmpty(t, selectors)
		require.Len(t, selectors, strings.Count(rules, "alert: "), "a rule has a form that this test cannot read")
		require.Len(t, selectors, strings.Count(rules, "roster_"), "a rule names a second metric")
		for _, selector := range selectors {
			metric, label := selector[1], selector[2]
			for value := range strings.SplitSeq(selector[3], "|") {
				series := `(?m)^` + metric + `[{ ]`
				if label != "" {
					series += `.*\b` + label + `="` + value + `"`
				}
				assert.NotEmpty(t, matches(series, exported), "nothing exports %s", series)
			}
		}
	})

	t.Run("and that the manual lists", func(t *testing.T) {
		for _, name := range append(matches(`# TYPE (roster_\w+)`, exported), matches(`alert: (\w+)`, rules)...) {
			assert.True(t, strings.Contains(operating, "`"+name[1]+"`"), "docs/operating.md lacks %s", name[1])
		}
	})

	t.Run("and that rise with the trouble", func(t *testing.T) {
		rises := func(series string) {
			t.Helper()
			require.Contains(t, exported, series+" 0\n")
			eventually(t, func(c *assert.CollectT) {
				require.NotEmpty(c, matches(regexp.QuoteMeta(series)+" [1-9]", s.scrape(c)), series)
			})
		}
		s.change(t, "webhook/send", stub.Fields{"body": "not JSON"})
		rises(`roster_notices_total{outcome="quarantined"}`)

		s.change(t, "faults", stub.Fields{"kind": "status", "status": 403, "project": glacier})
		s.ctl(t, "project", "probe", glacier)
		rises(`roster_projects{state="failed"}`)

		// Nobody asks for a diagnosis: the worker finds out by its own next read.
		s.change(t, "tokens", stub.Fields{"reach": "revoked"})
		s.ctl(t, "project", "probe", glacier)
		rises(`roster_provider_outage{cause="token_rejected"}`)

		s.ctl(t, "sources", "enrol", stack.DemoCustomer, "--label", "A new generation")
		rises(`roster_projects{state="expired"}`)
	})
}
