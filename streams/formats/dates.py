"""How one file writes its dates."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cached_property
from zoneinfo import ZoneInfo

from streams.formats.options import Options
from streams.formats.source import Source
from streams.times import AmbiguousDate, Dates, order_of, seconds_of
from streams.wire import BadEvent
from ucd_core.errors import UcdError

_DAY_NUMBER = re.compile(r"[3-6]\d{4}(\.\d+)?")
_DAY_ZERO = datetime(1899, 12, 30)


def zone_called(name: str | None) -> tzinfo:
    try:
        return ZoneInfo(name) if name else UTC
    except (KeyError, ValueError, OSError):
        raise UcdError(f"unknown --timezone {name}: try a name such as Europe/Paris") from None


class Calendar:
    """Without `--dates`, 01/02/2025 has the order of the file's other dates, if they show one."""

    def __init__(
        self,
        source: Source,
        options: Options,
        times_in: Callable[[Source], Iterable[object]] = lambda source: (),
    ) -> None:
        self._source, self._times_in = source, times_in
        self._counts_days = options.dates == "day-number"
        self._dates = Dates(None if self._counts_days else options.dates, options.zone)

    def seconds(self, ts: object) -> float:
        if (
            self._counts_days
            and isinstance(ts, str | float | int)
            and _DAY_NUMBER.fullmatch(str(ts))
        ):
            moment = _DAY_ZERO + timedelta(seconds=round(float(ts) * 86400))
            return seconds_of(moment, self._dates)
        if isinstance(ts, str) and (day := _DAY_NUMBER.fullmatch(ts)) and day[1]:
            raise BadEvent("`ts` looks like a spreadsheet's day number: pass --dates day-number")
        try:
            return seconds_of(ts, self._dates)
        except AmbiguousDate:
            shape = order_of(str(ts))
            if not shape or len(orders := self._orders[shape[0]]) != 1:
                raise
            return seconds_of(ts, Dates(min(orders), self._dates.zone))

    @cached_property
    def _orders(self) -> dict[str, set[str]]:
        """Those that the file's dates have, by their separator."""
        orders: dict[str, set[str]] = defaultdict(set)
        if not self._source.is_pipe:
            with self._source.again() as source:
                for ts in self._times_in(source):
                    if isinstance(ts, str) and (shape := order_of(ts)) and shape[1]:
                        orders[shape[0]].add(shape[1])
        return orders
