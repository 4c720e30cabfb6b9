"""Commands that look into one session or one person, in files or in a cluster."""

from typing import Annotated

from typer import Argument

from streams.cli.options import AsJson, Broker, ModelFolder, control_of, model_of, settings_of
from streams.cli.reading import FileFlags, OrFiles
from ucd_core.errors import UcdError


def explain(
    name: Annotated[str, Argument(metavar="ID", help="Of a session, an alert or an incident.")],
    reading: FileFlags,
    files: OrFiles = None,
    model: ModelFolder = None,
    broker: Broker = None,
    as_json: AsJson = False,
) -> None:
    """Show why a session did or did not alert, comment by comment, and any rule that fired.

    For a campaign, it shows what `ucd user` shows of its target.

    \b
    Examples:
      ucd explain thread-42
      ucd explain 0da5bf9b5aaf212b93ff4073 events.jsonl
    """
    from streams.alerts import ID
    from streams.cli import views

    settings, alert = settings_of(broker=broker), None
    if files:
        from streams.detect.alerting.policy import Policy
        from streams.offline.explain import explain_from_events, find_alert

        scan = model_of(settings, model), Policy.of(settings)
        if ID.fullmatch(name) and "-" not in files:  # a pipe cannot be read twice
            alert = find_alert(*scan, reading.events(files), name)
    elif ID.fullmatch(name):
        from streams.bus.admin import feeds

        alert = feeds.find_alert(settings, name)
    if alert and alert.kind == "campaign":
        if not alert.target_user_id:
            raise UcdError("the target of that campaign was erased")
        return user(alert.target_user_id, reading, files, model, broker, as_json)
    session = alert.session_id if alert else name
    if files:
        until = alert.ts if alert else float("inf")
        found = explain_from_events(*scan, reading.events(files), session, until)
    else:
        with control_of(broker) as control:
            from streams.bus.admin.explain import explain_live

            found = explain_live(control, session, model_of(settings, model) if model else None)
    return views.show(found, views.account, as_json)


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
        with control_of(broker) as control:
            from streams.bus.control.tables import people_involving
            from streams.detect.people.account import account_of

            account = account_of(user, people_involving(control, user))
    views.show(account, views.person, as_json)


COMMANDS = explain, user
