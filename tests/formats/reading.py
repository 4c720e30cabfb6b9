"""Reads files in tests."""

import json

from streams.formats import Options, read_events


def read(*paths, **options):
    """The events, and each problem's line and reason."""
    problems = []
    batches = read_events(list(map(str, paths)), Options(**options), problems.append)
    events = [event for batch in batches for event in batch]
    return events, [(problem.line, problem.reason) for problem in problems]


def clean(*paths, **options):
    events, problems = read(*paths, **options)
    assert problems == []
    return events


def as_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)
