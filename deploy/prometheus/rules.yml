groups:
  - name: ucd
    rules:
      - alert: UcdNoWorker
        expr: absent(ucd_ready)
        for: 2m
        labels: { severity: page }
        annotations: { summary: "No ucd worker is up. Comments wait in Kafka, unread." }
      - alert: UcdWorkerNotReady
        expr: max_over_time(ucd_ready[5m]) == 0 # the range bridges a worker's restarts
        for: 10m
        labels: { severity: page }
        annotations: { summary: "A worker is up, but is not reading. Its log says why." }
      - alert: UcdRecordsLost
        # A loss that is found at the start is there before the first scrape, and is no increase.
        expr: >
          increase(ucd_lost_records_total[6h]) > 0
          or (ucd_lost_records_total > 0 unless ucd_lost_records_total offset 6h)
        labels: { severity: page }
        annotations: { summary: "Kafka deleted records before they were read. See `ucd status`." }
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
      - alert: UcdForwardStuck
        expr: sum(ucd_forward_lag) > 0 and sum(increase(ucd_forward_alerts_total[10m])) == 0
        for: 5m
        labels: { severity: page }
        annotations: { summary: "Alerts are not reaching the review tool. The forwarder's log says why." }
      - alert: UcdForwardDropped
        expr: >
          increase(ucd_forward_alerts_total{outcome="refused"}[6h]) > 0
          or ucd_forward_lost_total > 0 unless ucd_forward_lost_total == ucd_forward_lost_total offset 6h
        labels: { severity: ticket }
        annotations: { summary: "Alerts were refused or expired. See `ucd dead-letters` and the forwarder's log." }
