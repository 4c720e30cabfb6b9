"""Tokens for SASL OAUTHBEARER: from a file, or by OAuth 2's client credentials grant."""

import asyncio
import ssl
import threading
from base64 import b64encode
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.parse import quote_plus, urlencode, urlsplit

import aiokafka.abc
import kafka.net.sasl.oauth
import msgspec

from streams.bus.kafka.failures import Unreachable
from streams.clock import SYSTEM, Clock, Timer
from streams.settings import Settings
from ucd_core.errors import UcdError

TIMEOUT_SECONDS = 10
RENEW_AT = 0.8
"""The share of a token's life after which a new one is fetched."""


class _Grant(msgspec.Struct):
    """The endpoint's answer (RFC 6749, section 5.1)."""

    access_token: str
    expires_in: float = 60


class Tokens(kafka.net.sasl.oauth.AbstractTokenProvider):
    """Each new connection asks for a token. The file is read each time, so it may be replaced."""

    def __init__(self, settings: Settings, clock: Clock = SYSTEM) -> None:
        self._settings, self._lock = settings, threading.Lock()
        self._token, self._life = "", Timer(clock, 0)

    def extensions(self) -> dict[str, str]:
        return self._settings.oauth_extensions

    def token(self) -> str:
        if file := self._settings.oauth_token_file:
            return file.read_text("utf-8-sig").strip()
        with self._lock:
            if self._life.expired:
                grant = self._fetch()
                self._token, self._life.seconds = grant.access_token, RENEW_AT * grant.expires_in
                self._life.restart()
            return self._token

    def _fetch(self) -> _Grant:
        """No redirect is followed, so the secret goes to the named endpoint alone."""
        settings = self._settings
        assert settings.oauth_token_url and settings.sasl_username and settings.sasl_password
        url, secret = urlsplit(settings.oauth_token_url), settings.sasl_password.get_secret_value()
        login = b64encode(f"{quote_plus(settings.sasl_username)}:{quote_plus(secret)}".encode())
        scope = {"scope": settings.oauth_scope} if settings.oauth_scope else {}
        try:
            with closing(self._connect(url.scheme, url.netloc)) as connection:
                connection.request(
                    "POST",
                    url._replace(scheme="", netloc="").geturl(),
                    urlencode({"grant_type": "client_credentials", **scope}),
                    {
                        "Authorization": f"Basic {login.decode()}",
                        "Content-Type": "application/x-www-form-urlencoded",
                    },
                )
                response = connection.getresponse()
                status, body = response.status, response.read()
        except (OSError, HTTPException) as error:
            raise Unreachable(f"UCD_OAUTH_TOKEN_URL did not answer: {error}") from None
        if status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.TOO_MANY_REQUESTS:
            raise Unreachable(f"UCD_OAUTH_TOKEN_URL answered with status {status}")
        try:
            return msgspec.json.decode(body, type=_Grant, strict=False)
        except ValueError:
            raise UcdError(
                f"UCD_OAUTH_TOKEN_URL gave no token (status {status}): check it, UCD_OAUTH_SCOPE, "
                "and the client's id and secret in UCD_SASL_USERNAME and UCD_SASL_PASSWORD"
            ) from None

    def _connect(self, scheme: str, address: str) -> HTTPConnection:
        if scheme == "http":  # the settings allow it on loopback alone
            return HTTPConnection(address, timeout=TIMEOUT_SECONDS)
        context = ssl.create_default_context()
        if self._settings.tls_ca:
            context.load_verify_locations(self._settings.tls_ca)
        return HTTPSConnection(address, timeout=TIMEOUT_SECONDS, context=context)


class AsyncTokens(aiokafka.abc.AbstractTokenProvider):
    """The same tokens, for aiokafka and Faust."""

    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens

    def extensions(self) -> dict[str, str]:
        return self._tokens.extensions()

    async def token(self) -> str:
        """aiokafka tries again after a connection's error, but not after one of ours."""
        try:
            return await asyncio.to_thread(self._tokens.token)
        except UcdError as error:
            raise ConnectionError(str(error)) from None


_by_settings: dict[str, Tokens] = {}


def tokens_for(settings: Settings) -> Tokens:
    """Shared by a process's clients. It fetches now, while a failure can still be reported."""
    secret = settings.sasl_password.get_secret_value() if settings.sasl_password else ""
    tokens = _by_settings.setdefault(settings.model_dump_json() + secret, Tokens(settings))
    tokens.token()
    return tokens
