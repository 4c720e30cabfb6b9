"""The `ucd` command. Each command imports its heavy libraries only when it runs."""

import os
import sys

import typer

from streams.cli import explain, files, kafka, operator, tuning
from streams.cli.options import Chosen, ConfigFile
from streams.cli.reading import with_file_flags
from streams.cli.text import escape_controls
from streams.runtime import collect_seldom
from ucd_core.errors import UcdError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for group in files, kafka, explain, tuning, operator:
    for command in group.COMMANDS:
        app.command()(with_file_flags(command))


@app.callback()
def ucd(config: ConfigFile = None) -> None:
    """Find cyberbullying in a stream of comments, with no labels.

    \b
    Examples:
      ucd demo
      ucd scan comments.csv --report report.html
      ucd worker
    """
    Chosen.config = config


def main() -> None:
    collect_seldom()
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        try:
            app(prog_name="ucd")
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        sys.exit(
            escape_controls(f"ucd: {error.strerror or error}: {error.filename or ''}".rstrip(": "))
        )
    except UcdError as error:
        sys.exit(escape_controls(f"ucd: {error}"))
