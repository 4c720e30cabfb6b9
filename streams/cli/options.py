"""Arguments and flags that several commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

if TYPE_CHECKING:
    from streams.bus.control.log import ControlLog
    from streams.settings import Settings
    from streams.verdicts import Verdict
    from ucd_core.model import Model

ModelFolder = Annotated[
    Path | None,
    Option("--model", metavar="DIR", help="A folder from `ucd fit`. By default, the starter."),
]
VerdictFile = Annotated[
    str | None,
    Option("--verdicts", metavar="FILE", help="Moderators' verdicts, as JSON Lines or CSV."),
]
LabelFile = Annotated[
    str | None,
    Option(
        metavar="CSV", help="Columns session_id and label, with 1 for bullying and 0 for clean."
    ),
]
Threshold = Annotated[float | None, Option(help="The score that raises an alert. By default, 0.5.")]
Device = Annotated[Literal["auto", "cpu", "cuda"] | None, Option(help="Where the network runs.")]
Reader = Annotated[
    Literal["auto", "always", "off"] | None,
    Option(help="Which comments the large encoder reads. By default, those in doubt."),
]
Broker = Annotated[
    str | None, Option(metavar="HOST:PORT", help="By default, UCD_BROKER or 127.0.0.1:9092.")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON, even on a terminal.")]
ConfigFile = Annotated[
    Path | None, Option(metavar="TOML", help="A file of settings. By default, UCD_CONFIG.")
]


class Chosen:
    """Flags given before the command's name."""

    config: Path | None = None


def settings_of(**flags: object) -> "Settings":
    from streams.settings import load_settings

    return load_settings(Chosen.config, **flags)


def verdicts_in(path: str | None) -> list["Verdict"]:
    from streams.formats.verdicts import read_verdicts

    return read_verdicts(path) if path else []


@contextmanager
def control_of(broker: str | None, note_absence: bool = False) -> Iterator["ControlLog"]:
    from streams.bus.admin import workers
    from streams.bus.control.log import open_control
    from streams.cli.terminal import warn

    with open_control(settings_of(broker=broker)) as control:
        yield control
        if note_absence and not workers.heartbeats(control):
            warn(workers.NoWorker(", which will use the active model"))


def model_of(settings: "Settings", folder: Path | None) -> "Model":
    from streams.runtime import tune_interpreter, use_one_thread
    from ucd_core.bundle import load_model
    from ucd_core.devices import pick_device

    use_one_thread()
    model = load_model(folder, pick_device(settings.device), settings.reader)
    tune_interpreter()
    return model
