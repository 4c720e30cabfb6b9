"""Structured logs: one JSON object on each line of standard error. They hold no comment text."""

import json
import logging

REPEAT_SECONDS, REMEMBERED = 60.0, 1000
_STANDARD = {*vars(logging.makeLogRecord({})), "message", "data"}


class _Once(logging.Filter):
    """Lets each warning or error through once a minute. The next says how many were held back.

    A library's are alike if they share a template: while a broker is away, clients try many times
    a second for each partition.
    """

    def __init__(self) -> None:
        super().__init__()
        self._last: dict[str, tuple[float, int]] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        kind = record.getMessage() if record.name == "ucd" else str(record.msg)
        shown, held = self._last.get(kind, (0.0, 0))
        if 0 <= record.created - shown < REPEAT_SECONDS:
            self._last[kind] = shown, held + 1
            return False
        if len(self._last) > REMEMBERED:
            self._last.clear()
        self._last[kind] = record.created, 0
        if held:
            record.repeats = held
        return True


class _Json(logging.Formatter):
    """A record's `extra` fields become fields of the line."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "ts": round(record.created, 3),
            "level": record.levelname.lower(),
            "logger": record.name,
        }
        line["message"] = record.getMessage()
        line |= {name: value for name, value in vars(record).items() if name not in _STANDARD}
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


def log_as_json(level: str) -> None:
    """The level is ucd's alone: below warnings, the Kafka clients log what they send."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Json())
    handler.addFilter(_Once())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("ucd").setLevel(level.upper())
    logging.getLogger("kafka").setLevel(logging.CRITICAL)  # its failures reach us as exceptions
    logging.getLogger("mode.timers").setLevel(logging.ERROR)
    logging.getLogger("aiokafka.consumer.group_coordinator").addFilter(
        lambda record: (
            "CoordinatorNotAvailable" not in record.getMessage()
        )  # usual on a new cluster
    )
