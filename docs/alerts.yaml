# Prometheus rules for one Roster installation. operating.md describes the metrics and the remedies.
groups:
  - name: roster
    rules:
      - alert: RosterProjectsExpired
        expr: max(roster_projects{state="expired"}) > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "The evidence of {{ $value }} Projects has run out, so their checks fail."
          description: Run rosterctl doctor.

      - alert: RosterProjectsFailing
        expr: max(roster_projects{state="failed"}) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} Projects cannot be read, so their checks and their members' lists fail."
          description: Run rosterctl status for the cause and the remedy.

      - alert: RosterTokenFailing
        expr: max by (cause) (roster_provider_outage{cause=~"token_rejected|token_weakened"}) > 0
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: "The Waldur token fails ({{ $labels.cause }}). Every Project goes stale within the freshness budget."
          description: Run rosterctl doctor, then replace the token or give its user the role back.

      - alert: RosterDependencyDown
        expr: max by (cause) (roster_provider_outage{cause=~"provider_down|party_down"}) > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "The worker has stopped reading ({{ $labels.cause }})."
          description: Bring Waldur or the Party service back. Renewal resumes by itself.

      - alert: RosterOutboxStuck
        expr: max(roster_outbox_oldest_age_seconds) > 30
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "An event has been unpublished for {{ $value | humanizeDuration }}, so followers fall behind."
          description: Read the owner's log, and check JetStream's space and replicas.

      - alert: RosterDeliveriesQuarantined
        expr: sum(increase(roster_notices_total{outcome="quarantined"}[1h])) > 0
        labels: { severity: warning }
        annotations:
          summary: Webhook deliveries were quarantined in the last hour.
          description: Run rosterctl quarantine for the reasons.

      # Without these series the rules above say nothing.
      - alert: RosterOwnerSilent
        expr: absent(roster_projects{state="ready"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No project-owner is scraped, or none reaches its database.
          description: Read the owner's log and its /readyz.

      - alert: RosterWorkerSilent
        expr: absent(roster_provider_outage)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No source-worker is scraped. If none is running, nothing is renewed.
          description: Read the worker's log and its /readyz.
