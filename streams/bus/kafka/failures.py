"""The clients' errors, turned into ones that name the fix."""

import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager

from kafka import errors

from streams.settings import Settings
from ucd_core.errors import UcdError


class Unreachable(UcdError):
    """A server does not answer. A worker waits for it, and a command gives up."""


class MissingTopic(UcdError):
    """A command needs a topic that a worker would have made."""

    def __init__(self, topic: str) -> None:
        super().__init__(f"no worker has run here: there is no topic {topic}. Start `ucd worker`")


def _listening(settings: Settings) -> bool:
    for address in settings.broker.split(",")[:2]:
        host, _, port = address.rpartition(":")
        try:
            socket.create_connection((host.strip("[]"), int(port)), timeout=1).close()
        except (OSError, OverflowError):
            continue
        return True
    return False


@contextmanager
def explained(settings: Settings) -> Iterator[None]:
    try:
        yield
    except errors.AuthorizationError as error:
        raise UcdError(
            f"the broker refused access ({error}): see the ACLs in docs/security.md"
        ) from None
    except errors.SaslAuthenticationFailedError:
        oauth = settings.sasl_mechanism == "OAUTHBEARER"
        check = "the UCD_OAUTH_* settings" if oauth else "UCD_SASL_USERNAME and UCD_SASL_PASSWORD"
        raise UcdError(f"the broker refused the login: check {check}") from None
    except (errors.KafkaTimeoutError, errors.KafkaConnectionError, ssl.SSLError, ConnectionError):
        if _listening(settings):
            raise Unreachable(
                f"the broker at {settings.broker} did not answer: it may be busy, or the UCD_TLS* "
                "and UCD_SASL_* settings (certificate, password) may not suit it"
            ) from None
        raise Unreachable(
            f"no broker at {settings.broker}: start one with `make broker`, or set UCD_BROKER"
        ) from None
    except errors.KafkaError as error:
        raise (Unreachable if error.retriable else UcdError)(f"Kafka reported {error}") from None
