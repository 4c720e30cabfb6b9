groups:
  - name: ucd
    rules:
      - alert: UcdNoWorker
        expr: absent(up{job="ucd"} == 1)
        for: 2m
        labels: { severity: page }
        annotations: { summary: "No ucd worker is up. Comments wait in Kafka, unread." }
      - alert: UcdFallingBehind
        expr: sum(ucd_lag_records) > 100000 and sum(deriv(ucd_lag_records[10m])) >= 0
        for: 10m
        labels: { severity: page }
        annotations: { summary: "Lag is high and not shrinking. Add workers." }
      - alert: UcdDeadLetters
        expr: sum(rate(ucd_dead_letters_total[10m])) / sum(rate(ucd_events_total[10m])) > 0.01
        for: 10m
        labels: { severity: ticket }
        annotations: { summary: "Over 1% of records are not events. Run `ucd dead-letters`." }
      - alert: UcdRefitFailed
        expr: sum(increase(ucd_refits_total{state="failed"}[6h])) > 0
        labels: { severity: ticket }
        annotations: { summary: "A refit failed. `ucd status` gives the cause." }
      - alert: UcdModelsDiffer
        expr: count(count by (version) (ucd_model_info)) > 1
        for: 10m
        labels: { severity: ticket }
        annotations: { summary: "Workers are scoring with different models. See `ucd status`." }
      - alert: UcdAlertSurge
        expr: >
          sum(increase(ucd_alerts_total{status="raised"}[1h]))
          > 50 + 3 * sum(increase(ucd_alerts_total{status="raised"}[1h] offset 1d))
        for: 15m
        labels: { severity: ticket }
        annotations: { summary: "Three times yesterday's alerts: a raid, or a model to roll back." }
