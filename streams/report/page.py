"""Turns what was gathered into the page. The page's script puts users' text in as text only."""

import base64
import hashlib
from importlib import resources
from typing import get_args

from jinja2 import Environment

from streams.report.gather import Gatherer
from streams.report.listing import Listing
from streams.report.threads import Threads, pack
from streams.settings import Category

SCRIPTS = (
    *("dom", "data", "state", "marks", "search", "charts", "comments", "thread", "list"),
    *("person", "threshold", "overview", "main"),
)


def render(gathered: Gatherer) -> str:
    records, alerted = gathered.records.finish(), gathered.incidents.in_session
    listing, threads = Listing(gathered, records), Threads(gathered.pipeline.model)
    parts = list(threads.parts(records))
    data = {
        **listing.summary(),
        **threads.summary(),
        "name": _name(parts, [record.sent[0].alert_id for record in records]),
        "model": gathered.pipeline.model.version,
        "sessions": len(gathered.scores.peak),
        "alerted": len(alerted),
        "categories": get_args(Category),
        "general": gathered.thresholds.general(),
        "refused": gathered.refusals.summary(),
        "map": gathered.map.places(alerted),
        "drift": gathered.signals.summary(),
    }
    script = "\n".join(_read(f"script/{name}.js") for name in SCRIPTS)
    environment = Environment(autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.from_string(_read("report.html")).render(
        data=data,
        parts=parts,
        strays=pack(listing.strays),
        script=script,
        style=_read("report.css"),
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _name(parts: list[str], incidents: list[str]) -> str:
    """What the browser keeps marks under. Other traffic can have the same incident ids."""
    digest = hashlib.sha256()
    for each in *parts, *incidents:
        digest.update(each.encode())
    return digest.hexdigest()[:24]


def _read(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text("utf-8")
