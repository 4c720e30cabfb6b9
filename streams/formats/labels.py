"""Label files, for measuring: `session_id,label`, or the Instagram data's own `question2`."""

from streams.formats import instagram
from streams.formats.rows import read_rows
from streams.formats.source import Problem, open_source
from ucd_core.errors import UcdError

_VALUES = {
    **dict.fromkeys(("1", "1.0", "1,0", "true", "yes", "bullying"), True),
    **dict.fromkeys(("0", "0.0", "0,0", "false", "no", "nonebll"), False),
}


def read_labels(
    path: str, encoding: str | None = None, of_instagram: bool = False
) -> dict[str, bool]:
    """A row with an empty label is unlabelled."""
    labels: dict[str, bool] = {}
    column = "question2" if of_instagram else "label"
    with open_source(path, encoding or ("latin-1" if of_instagram else None)) as source:
        for row in read_rows(source, [column] if of_instagram else [column, "session_id"]):
            if isinstance(row, Problem):
                raise UcdError(str(row))
            if row is None or not (text := row[1].get(column, "").strip().casefold()):
                continue
            name = (
                instagram.session_id(source, *row)
                if of_instagram
                else row[1].get("session_id", "").strip()
            )
            if text not in _VALUES:
                raise UcdError(
                    str(source.problem(row[0], f"the label must be 0 or 1, not {text!r}"))
                )
            if labels.setdefault(name, _VALUES[text]) != _VALUES[text]:
                raise UcdError(
                    str(source.problem(row[0], "this session already has the other label"))
                )
    return labels
