"""Commands that work on files, with no broker."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from streams.cli.options import (
    AsJson,
    Device,
    LabelFile,
    ModelFolder,
    Reader,
    Threshold,
    VerdictFile,
    model_of,
    settings_of,
    verdicts_in,
)
from streams.cli.outputs import replacing, write_scores
from streams.cli.reading import FileFlags, Files
from streams.runtime import share_the_cores
from ucd_core.errors import UcdError

SAMPLE = Path(__file__).parents[1] / "sample.jsonl"

ReportFile = Annotated[
    Path | None, Option(metavar="HTML", help="Write a report to read in a browser.")
]


def demo(report: ReportFile = None, as_json: AsJson = False) -> None:
    """Scan a small sample that comes with ucd. Needs no broker and no download.

    \b
    Example:
      ucd demo --report report.html
    """
    scan([str(SAMPLE)], FileFlags(), report=report, as_json=as_json)


def scan(
    files: Files,
    reading: FileFlags,
    model: ModelFolder = None,
    scores: Annotated[
        Path | None, Option(metavar="CSV", help="Write session_id,final,peak for every session.")
    ] = None,
    report: ReportFile = None,
    verdicts: VerdictFile = None,
    threshold: Threshold = None,
    device: Device = None,
    reader: Reader = None,
    as_json: AsJson = False,
) -> None:
    """Print the alerts for events in files or on a pipe.

    \b
    Examples:
      ucd scan events.jsonl.gz --scores scores.csv > alerts.jsonl
      ucd scan export.csv --map session_id=thread --map text=body --report report.html
    """
    from streams.cli.terminal import progress_bar, say_alerts, warn
    from streams.detect.alerting.policy import Policy
    from streams.offline.scan import Scan, Scores

    settings = settings_of(threshold=threshold, device=device, reader=reader)
    kept, gatherer, judged = Scores(), None, verdicts_in(verdicts)
    with ExitStack() as stack:
        table, page = (
            stack.enter_context(replacing(path, files)) if path else None
            for path in (scores, report)
        )
        progress = stack.enter_context(progress_bar())
        run = Scan(model_of(settings, model), Policy.of(settings), kept if scores else None)
        if page:
            from streams.report.gather import Gatherer

            gatherer = Gatherer(run, kept, settings.refit_cool_down)
        refused = gatherer.on_problem if gatherer else lambda problem: None
        batches = reading.events_for(run.pipeline.model, files, progress, refused)
        for alerts in run.run(batches, judged):
            say_alerts(alerts, as_json)
            if gatherer:
                gatherer.after_batch(alerts)
        if unmatched := sum(not each.matched for each in run.pipeline.reviews.judged.values()):
            warn(f"{unmatched} of the verdicts are about no alert of this scan")
        if table:
            write_scores(table, kept.final, kept.peak)
        if page and gatherer:
            from streams.report.page import render

            progress("writing the report", 0, 0)
            page.write(render(gatherer))


def fit(
    files: Files,
    reading: FileFlags,
    out: Annotated[Path, Option(metavar="DIR", help="Where to write the model.")],
    method: Annotated[
        Literal["ucd", "paper"], Option(help="`paper` has no reader, and finds what is unusual.")
    ] = "ucd",
    without: Annotated[
        Literal["text", "time", "graph"] | None,
        Option(help="Leave out a branch, as the paper's ablations do."),
    ] = None,
    tau: Annotated[
        float, Option(min=0, max=1, help="The paper's energy quantile that alerts.")
    ] = 0.65,
    seed: Annotated[int, Option(min=0)] = 0,
    verdicts: VerdictFile = None,
    device: Device = None,
) -> None:
    """Fit a model to events. It needs no labels, and learns from verdicts if there are any.

    \b
    Example:
      ucd fit events.jsonl --out model && ucd scan events.jsonl --model model
    """
    share_the_cores()

    from streams.cli.terminal import progress_bar, warn
    from streams.detect.alerting.policy import Policy
    from streams.refit.fitting import fit_model, teacher_of
    from streams.refit.reservoir import sample_of
    from streams.refit.verdicts import JudgedEvents, corrected
    from ucd_core.bundle import Bundle, load_model
    from ucd_core.config import Config
    from ucd_core.devices import pick_device

    settings = settings_of(device=device)
    policy, judged = Policy.of(settings), JudgedEvents(verdicts_in(verdicts))
    starter = load_model(device=pick_device(settings.device), reading="off")  # to window with
    config = Config(
        method=method,
        tau=tau,
        use_text=without != "text",
        use_time=without != "time",
        use_graph=without != "graph",
    )
    out.mkdir(parents=True, exist_ok=True)
    with progress_bar(log=True) as progress:
        sample, graph = sample_of(
            starter, policy, judged.kept_from(reading.events(files, progress))
        )
        fitted = fit_model(
            sample, graph, config, teacher_of(settings, starter.network.device, progress), seed
        )
        if verdicts:
            fitted, learned = corrected(fitted, judged.examples(fitted, policy, graph))
            warn(learned.detail)
    bundle = Bundle.of(fitted)
    bundle.write(out)
    facts = fitted.facts
    warn(
        f"wrote {bundle.verified().version} to {out}: "
        f"{facts.comments} comments in {facts.sessions} sessions"
    )


def evaluate(
    files: Files,
    reading: FileFlags,
    labels: LabelFile = None,
    verdicts: VerdictFile = None,
    model: ModelFolder = None,
    threshold: Threshold = None,
    device: Device = None,
    reader: Reader = None,
    as_json: AsJson = False,
) -> None:
    """Measure a model against labelled sessions or, with no labels, against verdicts.

    \b
    Example:
      ucd evaluate events.jsonl --labels labels.csv
    """
    import msgspec

    from streams.cli.terminal import progress_bar, say, say_json
    from streams.detect.alerting.policy import Policy
    from streams.formats.labels import read_labels
    from streams.offline.evaluate import evaluate as measure
    from streams.offline.evaluate import labels_from

    settings = settings_of(threshold=threshold, device=device, reader=reader)
    of_instagram = reading.form == "instagram" and labels in files
    if not (labels or verdicts):
        raise UcdError("pass --labels or --verdicts, to measure against")
    judged = verdicts_in(verdicts)
    known = read_labels(labels, reading.encoding, of_instagram) if labels else labels_from(judged)
    with progress_bar() as progress:
        batches = reading.events_for(scorer := model_of(settings, model), files, progress)
        metrics = measure(scorer, Policy.of(settings), batches, known, judged)
    if as_json or not sys.stdout.isatty():
        return say_json([metrics])
    for name, value in msgspec.structs.asdict(metrics).items():
        shown = "n/a" if value is None else f"{round(value, 3):g}"
        say(f"{name.replace('_', ' ').replace('auroc', 'AUROC'):24}{shown}")
    return None


def drift(
    files: Files,
    reading: FileFlags,
    model: ModelFolder = None,
    device: Device = None,
) -> None:
    """Print a JSON line for each refit that the drift monitor would ask for.

    \b
    Example:
      ucd drift this-month.jsonl --model model
    """
    from streams.cli.terminal import progress_bar, say_json
    from streams.detect.alerting.policy import Policy
    from streams.offline.drift import DriftScan
    from streams.offline.scan import Scan

    settings = settings_of(device=device)
    scorer = model_of(settings, model)
    watched = DriftScan(Scan(scorer, Policy.of(settings)), settings.refit_cool_down)
    with progress_bar() as progress:
        for found in watched.run(reading.events_for(scorer, files, progress)):
            say_json([found._asdict()])


def schema(of: Annotated[Literal["event", "alert"], Argument()]) -> None:
    """Print the JSON Schema of an event or an alert.

    \b
    Example:
      ucd schema event > event.schema.json
    """
    import json

    from streams.cli.terminal import say
    from streams.schemas import alert_schema, event_schema

    say(json.dumps(event_schema() if of == "event" else alert_schema(), indent=2))


COMMANDS = demo, scan, fit, evaluate, drift, schema
