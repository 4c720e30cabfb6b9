"""Takes one alert to its destination, however long that takes."""

import asyncio
import logging
import random
import re
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import UTC
from email.utils import parsedate_to_datetime

import aiohttp
from yarl import URL

from streams.alerts import Alert
from streams.bus.forward import metrics
from streams.bus.forward.coop import Coop
from streams.bus.forward.destination import Destination, Request
from streams.bus.forward.webhook import Webhook
from streams.clock import Clock
from streams.settings import DAY, SAFE_URL, Settings
from ucd_core.errors import UcdError

FIRST_PAUSE, LONGEST_PAUSE = 0.5, 60.0
ANSWER_BYTES = 4096
log = logging.getLogger("ucd")


class Courier:
    """The address may hold a secret and an answer may quote the alert, so neither is logged."""

    def __init__(
        self,
        url: URL,
        destination: Destination,
        session: aiohttp.ClientSession,
        clock: Clock,
    ) -> None:
        self._url, self._destination, self._session, self._clock = url, destination, session, clock
        self._not_before = 0.0  # for any alert, as the server has asked

    async def deliver(self, alert: Alert) -> int | None:
        """Returns the status if the server refuses the alert itself."""
        pause = FIRST_PAUSE
        while True:
            while (wait := self._not_before - self._clock.monotonic()) > 0:
                await asyncio.sleep(wait)
            if not (request := self._destination.request(alert, self._clock.now())):
                metrics.ALERTS.labels("skipped").inc()
                return None
            try:
                status, answer = await self._post(alert, request)
            except (aiohttp.ClientError, OSError) as error:
                cause = type(error).__name__
            else:
                if (taken := 200 <= status < 300) or self._destination.refuses(status, answer):
                    metrics.ALERTS.labels("delivered" if taken else "refused").inc()
                    return None if taken else status
                cause = f"status {status}{_hint(status)}"
            metrics.FAILURES.inc()
            log.warning("%s took no alert, and will be tried again: %s", self._url.host, cause)
            await asyncio.sleep(pause * random.uniform(0.5, 1))
            pause = min(2 * pause, LONGEST_PAUSE)

    async def _post(self, alert: Alert, request: Request) -> tuple[int, bytes]:
        headers = {"Content-Type": "application/json", "Idempotency-Key": alert.alert_id}
        async with self._session.post(
            self._url, data=request.body, headers=headers | request.headers, allow_redirects=False
        ) as response:
            if wait := seconds_to_wait(response.headers.get("Retry-After", ""), self._clock.now()):
                self._not_before = max(self._not_before, self._clock.monotonic() + wait)
            answer = b""
            while response.status == 400 and (
                more := await response.content.read(ANSWER_BYTES - len(answer))
            ):
                answer += more
            return response.status, answer


def _hint(status: int) -> str:
    if 300 <= status < 400:
        return ". Redirects are not followed: change UCD_FORWARD_URL"
    return ". Check UCD_FORWARD_SECRET" if status in (400, 401, 403) else ""


def seconds_to_wait(retry_after: str, now: float) -> float:
    """It is a number of seconds, or a date. Up to a day is honoured."""
    seconds = 0.0
    with suppress(ValueError, OverflowError):
        if re.fullmatch(r"\d+(\.\d+)?", retry_after):
            seconds = float(retry_after)
        else:
            date = parsedate_to_datetime(retry_after)
            seconds = date.replace(tzinfo=date.tzinfo or UTC).timestamp() - now
    return min(max(seconds, 0), DAY)


def _address(settings: Settings) -> URL:
    given = settings.forward_url.get_secret_value().strip() if settings.forward_url else ""
    with suppress(ValueError):
        if re.fullmatch(SAFE_URL, given) and (url := URL(given)).host:
            at_the_root = settings.forward_to == "coop" and url.path == "/"
            return url.with_path("/api/v1/report") if at_the_root else url
    raise UcdError("set UCD_FORWARD_URL to an https:// address. Plain HTTP goes only to loopback")


@asynccontextmanager
async def open_courier(settings: Settings, clock: Clock) -> AsyncIterator[Courier]:
    url, given = _address(settings), settings.forward_secret
    secret = given.get_secret_value().strip() if given else ""
    destination = Coop(secret, settings) if settings.forward_to == "coop" else Webhook(secret)
    try:
        trust = ssl.create_default_context(cafile=settings.forward_ca)
    except ssl.SSLError as error:
        raise UcdError(f"cannot load UCD_FORWARD_CA: {error}") from None
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(ssl=trust),
        timeout=aiohttp.ClientTimeout(total=settings.forward_timeout),
        trust_env=url.scheme == "https",  # plain text goes to no proxy
    ) as session:
        yield Courier(url, destination, session, clock)
