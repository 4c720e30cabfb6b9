"""Prometheus metrics, and the health and readiness checks on the same port."""

import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from prometheus_client import (
    CONTENT_TYPE_LATEST,
    REGISTRY,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    Info,
    generate_latest,
)

from ucd_core.errors import UcdError

EVENTS = Counter("ucd_events", "Records read", ["stream"])
ALERTS = Counter("ucd_alerts", "Alerts sent", ["status"])
VERDICTS = Counter("ucd_verdicts", "Verdicts read")
DEAD_LETTERS = Counter("ucd_dead_letters", "Records that were not events")
REROUTED = Counter("ucd_rerouted", "Records that arrived on the wrong partition")
REFITS = Counter("ucd_refits", "Refits that this worker led", ["state"])
LOST = Counter("ucd_lost_records", "Records that Kafka deleted before they were read")
READY = Gauge("ucd_ready", "1 while the worker has its tables and is reading, and otherwise 0")
LAG = Gauge("ucd_lag_records", "Records waiting on this worker's partitions")
OPEN_SESSIONS = Gauge("ucd_open_sessions", "Sessions in this worker's table")
DRIFT = Gauge("ucd_drift_shift", "Recent shift in standard deviations, on the leader", ["signal"])
MODEL = Info("ucd_model", "The model that is scoring")
LATENCY = Histogram(
    "ucd_latency_seconds",
    "From the timestamp of a chunk's oldest record to the sending of its alerts",
    buckets=(0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 5, 30, 300),
)

for _status in "raised", "escalated", "cleared":
    ALERTS.labels(_status)
for _state in "promoted", "rejected", "failed":
    REFITS.labels(_state)


def serve(
    host: str,
    port: int,
    checks: dict[str, Callable[[], bool]],
    registry: CollectorRegistry = REGISTRY,
) -> None:
    """Answer `/metrics`, and each path in `checks` with 200 or 503."""

    class Handler(BaseHTTPRequestHandler):
        """Answers one request."""

        timeout = 10

        def do_GET(self) -> None:
            if self.path == "/metrics":
                status, body = 200, generate_latest(registry)
            elif self.path in checks:
                status, body = (200, b"ok\n") if checks[self.path]() else (503, b"not yet\n")
            else:
                status, body = 404, b""
            self.send_response(status)
            self.send_header("Content-Type", CONTENT_TYPE_LATEST)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            """Scrapes are not news."""

    try:
        server = ThreadingHTTPServer((host, port), Handler)
    except OSError as error:
        raise UcdError(
            f"cannot serve metrics on {host}:{port} ({error.strerror}): change UCD_METRICS_PORT"
        ) from None
    threading.Thread(target=server.serve_forever, daemon=True).start()
