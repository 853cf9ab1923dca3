package owner

import (
	"context"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/prometheus/client_golang/prometheus"

	"roster.internal/project-owner/internal/postgres"
)

const scrapeTimeout = 3 * time.Second

var (
	projectsMetric    = prometheus.NewDesc("roster_projects", "Projects by state.", []string{"state"}, nil)
	outboxMetric      = prometheus.NewDesc("roster_outbox_size", "Events that are committed and not yet published.", nil, nil)
	outboxAgeMetric   = prometheus.NewDesc("roster_outbox_oldest_age_seconds", "Age of the oldest unpublished event, or 0.", nil, nil)
	quarantinedMetric = prometheus.NewDesc("roster_quarantined_deliveries", "Webhook deliveries in quarantine.", nil, nil)
)

// healthCollector reads the database on each scrape, so every replica reports the same figures.
type healthCollector struct {
	store *postgres.Store
	clock clockwork.Clock
}

func (healthCollector) Describe(descriptions chan<- *prometheus.Desc) {
	for _, description := range []*prometheus.Desc{projectsMetric, outboxMetric, outboxAgeMetric, quarantinedMetric} {
		descriptions <- description
	}
}

func (c healthCollector) Collect(metrics chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	now := c.clock.Now()
	health, err := c.store.Health(ctx, now)
	if err != nil {
		metrics <- prometheus.NewInvalidMetric(projectsMetric, err)
		return
	}
	gauge := func(description *prometheus.Desc, value float64, labels ...string) {
		metrics <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value, labels...)
	}

	// An alert needs its series to exist before the trouble does.
	states := map[string]uint32{"importing": 0, "ready": 0, "pending": 0, "failed": 0, "expired": 0, "removed": 0, "closed": 0, "withdrawn": 0}
	for _, tally := range health.Tallies {
		states[tally.State] += tally.Count
	}
	for state, count := range states {
		gauge(projectsMetric, float64(count), state)
	}
	var age time.Duration
	if !health.OldestIntent.IsZero() {
		age = now.Sub(health.OldestIntent)
	}
	gauge(outboxMetric, float64(health.Outbox))
	gauge(outboxAgeMetric, age.Seconds())
	gauge(quarantinedMetric, float64(health.Quarantined))
}
