"""Commands that look into one session or one person, in files or in a cluster."""

from typing import Annotated

from typer import Argument

from streams.cli.options import AsJson, Broker, ModelFolder, control_of, model_of, settings_of
from streams.cli.reading import FileFlags, OrFiles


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
    from streams.cli import views

    settings = settings_of(broker=broker)
    if files:
        from streams.detect.alerting.policy import Policy
        from streams.formats.source import is_pipe
        from streams.offline.explain import explain_in_files

        found = explain_in_files(
            model_of(settings, model),
            Policy.of(settings),
            lambda: reading.events(files),
            name,
            rereadable=not any(map(is_pipe, files)),
            cores=settings.cores,
        )
    else:
        with control_of(broker) as control:
            from streams.bus.admin.explain import explain_live

            found = explain_live(control, name, model_of(settings, model) if model else None)
    if not isinstance(found, str):
        return views.show(found, views.account, as_json)
    return user(found, reading, files, model, broker, as_json)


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

        scorer = model_of(settings := settings_of(), model)
        batches = reading.events_for(scorer, files)
        account = account_from_events(scorer, Policy.of(settings), batches, user)
    else:
        with control_of(broker) as control:
            from streams.bus.control.tables import people_involving
            from streams.detect.people.account import account_of

            account = account_of(user, people_involving(control, user))
    views.show(account, views.person, as_json)


COMMANDS = explain, user
