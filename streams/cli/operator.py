"""The operator's commands."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from streams.cli.options import (
    AsJson,
    Broker,
    ModelFolder,
    model_of,
    settings_of,
)
from streams.cli.reading import FileFlags, OrFiles
from ucd_core.errors import UcdError

if TYPE_CHECKING:
    from streams.bus.control.log import ControlLog

REFIT_EXIT = {"promoted": 0, "rejected": 3, "failed": 4}


@contextmanager
def _control(broker: str | None, note_absence: bool = False) -> Iterator["ControlLog"]:
    from streams.bus.admin import workers
    from streams.bus.control.log import open_control
    from streams.cli.terminal import warn

    with open_control(settings_of(broker=broker)) as control:
        yield control
        if note_absence and not workers.heartbeats(control):
            warn(workers.NoWorker(", which will use the active model"))


def status(broker: Broker = None, as_json: AsJson = False) -> None:
    """Show the workers, lag, lost records, active model, drift, last refit and alert rate.

    \b
    Example:
      ucd status --json
    """
    from streams.bus.admin.status import status as status_of
    from streams.bus.admin.workers import NoWorker
    from streams.cli import views

    with _control(broker) as control:
        found = status_of(control)
    views.show(found, views.status, as_json)
    if not found.workers:
        raise NoWorker


def refit(
    wait: Annotated[
        bool, Option("--wait", help="Exit 0 if it is promoted, 3 if rejected, 4 if it fails.")
    ] = False,
    broker: Broker = None,
    as_json: AsJson = False,
) -> None:
    """Ask the workers to fit a model on recent traffic, and to use it if it passes the gate.

    \b
    Example:
      ucd refit --wait
    """
    from streams.bus.admin import models as admin
    from streams.cli import views
    from streams.cli.terminal import progress_bar

    with _control(broker) as control:
        asked = admin.refit(control)
        if wait:
            with progress_bar() as progress:
                asked = admin.await_outcome(control, asked, lambda stage: progress(stage, 0, 0))
    views.show(asked, views.refit, as_json)
    raise Exit(REFIT_EXIT.get(asked.state, 0))


def models(broker: Broker = None, as_json: AsJson = False) -> None:
    """List the stored models, and the gate's recent outcomes.

    \b
    Example:
      ucd models
    """
    from streams.bus.admin import models as admin
    from streams.cli import views

    with _control(broker, note_absence=True) as control:
        views.show(admin.catalogue(control), views.catalogue, as_json)


def promote(
    folder: Annotated[Path, Argument(metavar="DIR", help="A folder from `ucd fit`.")],
    force: Annotated[
        bool, Option("--force", help="Even if it fails the canary conversations.")
    ] = False,
    broker: Broker = None,
) -> None:
    """Make a model from `ucd fit` the one that all workers use.

    \b
    Example:
      ucd fit events.jsonl --out model && ucd promote model
    """
    from streams.cli.terminal import say

    with _control(broker, note_absence=True) as control:
        from streams.bus.control import models as store
        from streams.bus.kafka.records import PROMOTED
        from streams.refit.canaries import check_canaries
        from ucd_core.bundle import Bundle

        outcome = check_canaries(model_of(control.settings, folder))
        if outcome.state == "rejected" and not force:
            raise UcdError(
                f"not promoted, because {outcome.detail}. To use it anyway, pass --force"
            )
        version = store.upload(control, Bundle.read(folder), PROMOTED)
        store.promote(control, version)
        say(f"{version} is active")


def rollback(
    version: Annotated[
        str | None, Argument(help="A version from `ucd models`, or `starter`.")
    ] = None,
    broker: Broker = None,
) -> None:
    """Return to the previous model, and hold off automatic refits until `ucd unfreeze`.

    \b
    Examples:
      ucd rollback
      ucd rollback starter
    """
    from streams.bus.admin import models as admin
    from streams.cli.terminal import say

    with _control(broker, note_absence=True) as control:
        say(
            f"{admin.rollback(control, version)} is active; "
            "automatic refits wait for `ucd unfreeze`"
        )


def _freeze(broker: str | None, frozen: bool) -> None:
    from streams.bus.admin import models as admin
    from streams.cli.terminal import say

    with _control(broker, note_absence=True) as control:
        (admin.freeze if frozen else admin.unfreeze)(control)
        say(f"{control.active.version} is {'frozen' if frozen else 'open to refits'}")


def freeze(broker: Broker = None) -> None:
    """Keep the active model: end any refit, and run none until `ucd unfreeze`."""
    _freeze(broker, True)


def unfreeze(broker: Broker = None) -> None:
    """Allow refits again, after `ucd freeze` or `ucd rollback`."""
    _freeze(broker, False)


def explain(
    session: Annotated[str, Argument(metavar="SESSION")],
    reading: FileFlags,
    files: OrFiles = None,
    model: ModelFolder = None,
    broker: Broker = None,
    as_json: AsJson = False,
) -> None:
    """Show why a session did or did not alert, comment by comment.

    \b
    Examples:
      ucd explain thread-42
      ucd explain thread-42 events.jsonl
    """
    from streams.cli import views

    if files:
        from streams.detect.alerting.policy import Policy
        from streams.offline.explain import explain_from_events

        settings, batches = settings_of(), reading.events(files)
        account = explain_from_events(
            model_of(settings, model), Policy.of(settings), batches, session
        )
    else:
        with _control(broker) as control:
            from streams.bus.admin.explain import explain_live

            account = explain_live(
                control, session, model_of(control.settings, model) if model else None
            )
    views.show(account, views.account, as_json)


def user(
    user: Annotated[str, Argument(metavar="ID")],
    reading: FileFlags,
    files: OrFiles = None,
    model: ModelFolder = None,
    broker: Broker = None,
    as_json: AsJson = False,
) -> None:
    """Show the hostile comments that one person has received and sent, and their campaigns.

    \b
    Examples:
      ucd user mina
      ucd user mina events.jsonl
    """
    from streams.cli import views

    if files:
        from streams.detect.alerting.policy import Policy
        from streams.offline.explain import account_from_events

        settings, batches = settings_of(), reading.events(files)
        account = account_from_events(model_of(settings, model), Policy.of(settings), batches, user)
    else:
        with _control(broker) as control:
            from streams.bus.admin.user import account_live

            account = account_live(control, user)
    views.show(account, views.person, as_json)


def erase(
    user: Annotated[str, Argument(metavar="USER")],
    wait: Annotated[bool, Option(help="Return only when every worker has done it.")] = True,
    broker: Broker = None,
) -> None:
    """Remove a user's text, edges and id from every worker. A replay does not bring them back.

    \b
    Example:
      ucd erase user-1234
    """
    from streams.bus.admin.erase import erase as erase_user
    from streams.cli.terminal import progress_bar, say

    with _control(broker) as control, progress_bar() as progress:
        progress("waiting for the workers", 0, 0)
        erase_user(control, user, wait)
    say(
        "erased on every worker; Kafka drops the old records when it next compacts"
        if wait
        else "erasure recorded"
    )


COMMANDS = status, refit, models, promote, rollback, freeze, unfreeze, explain, user, erase
