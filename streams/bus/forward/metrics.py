"""The forwarder's metrics. They have a registry of their own, or it would pass for a worker."""

from prometheus_client import CollectorRegistry, Counter, Gauge

REGISTRY = CollectorRegistry()
ALERTS = Counter("ucd_forward_alerts", "Alerts that are done with", ["outcome"], registry=REGISTRY)
FAILURES = Counter("ucd_forward_failures", "Tries that will be made again", registry=REGISTRY)
LOST = Counter("ucd_forward_lost", "Alerts that Kafka deleted before their turn", registry=REGISTRY)
LAG = Gauge("ucd_forward_lag", "Alerts that wait on this forwarder's partitions", registry=REGISTRY)

for _outcome in "delivered", "refused", "skipped":
    ALERTS.labels(_outcome)
