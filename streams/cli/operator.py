"""The operator's commands."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from streams.cli.options import (
    AsJson,
    Broker,
    control_of,
    model_of,
)
from ucd_core.errors import UcdError

REFIT_EXIT = {"promoted": 0, "rejected": 3, "failed": 4}


def status(broker: Broker = None, as_json: AsJson = False) -> None:
    """Show the workers, lag, lost records, active model, drift, last refit, alerts and precision.

    \b
    Example:
      ucd status --json
    """
    from streams.bus.admin.status import status as status_of
    from streams.bus.admin.workers import NoWorker
    from streams.cli import views

    with control_of(broker) as control:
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

    with control_of(broker) as control:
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

    with control_of(broker, note_absence=True) as control:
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

    with control_of(broker, note_absence=True) as control:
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

    with control_of(broker, note_absence=True) as control:
        say(
            f"{admin.rollback(control, version)} is active; "
            "automatic refits wait for `ucd unfreeze`"
        )


def _freeze(broker: str | None, frozen: bool) -> None:
    from streams.bus.admin import models as admin
    from streams.cli.terminal import say

    with control_of(broker, note_absence=True) as control:
        (admin.freeze if frozen else admin.unfreeze)(control)
        say(f"{control.active.version} is {'frozen' if frozen else 'open to refits'}")


def freeze(broker: Broker = None) -> None:
    """Keep the active model: end any refit, and run none until `ucd unfreeze`."""
    _freeze(broker, True)


def unfreeze(broker: Broker = None) -> None:
    """Allow refits again, after `ucd freeze` or `ucd rollback`."""
    _freeze(broker, False)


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

    with control_of(broker) as control, progress_bar() as progress:
        progress("waiting for the workers", 0, 0)
        erase_user(control, user, wait)
    say(
        "erased on every worker; Kafka drops the old records when it next compacts"
        if wait
        else "erasure recorded"
    )


COMMANDS = status, refit, models, promote, rollback, freeze, unfreeze, erase
