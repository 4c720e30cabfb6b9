"""Structured logs: one JSON object on each line of standard error. They hold no comment text."""

import json
import logging

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "data"}


class _Json(logging.Formatter):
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
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("ucd").setLevel(level.upper())
    logging.getLogger("kafka").setLevel(logging.CRITICAL)  # its failures reach us as exceptions
    logging.getLogger("mode.timers").setLevel(logging.ERROR)
    logging.getLogger("aiokafka.consumer.group_coordinator").addFilter(
        lambda record: (
            "CoordinatorNotAvailable" not in record.getMessage()
        )  # usual on a new cluster
    )
