"""JSON Schemas, generated from the types that read events and write alerts."""

import msgspec

from streams.alerts import Alert
from streams.events import ID_FIELDS, Event

_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


def alert_schema() -> dict[str, object]:
    return _DIALECT | msgspec.json.schema(Alert)


def event_schema() -> dict[str, object]:
    """Widened to the forms that `events.from_fields` makes canonical."""
    schema = msgspec.json.schema(Event)
    for definition in schema["$defs"].values():
        fields = definition["properties"]
        for name in fields.keys() & ID_FIELDS:
            fields[name] = {"anyOf": [fields[name], {"type": "integer"}]}
        if "mentions" in fields:
            users = fields["mentions"]["anyOf"][0]
            users["items"] = {"anyOf": [users["items"], {"type": "integer"}]}
        fields["ts"] = {
            "description": "Unix time, in seconds to nanoseconds, or a date (by default in UTC)",
            "anyOf": [fields["ts"], {"type": "string"}],
        }
    schema["$defs"]["Comment"]["required"].remove("type")
    return _DIALECT | schema
