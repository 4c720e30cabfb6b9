import asyncio
import json
import ssl
from email.utils import formatdate

import pytest
import standardwebhooks
import trustme

from streams.alerts import Alert, Evidence
from streams.bus.forward import courier
from streams.bus.forward.service import send_again
from streams.clock import SYSTEM
from streams.settings import DAY, Settings
from tests.support.receiver import SECRET, Receiver
from tests.support.traffic import INSULTS, START
from ucd_core.errors import UcdError

EVIDENCE = [Evidence(f"c{n}", "x", INSULTS[n], 0.9, [], "s") for n in range(2)]
ALERT = Alert("a1", "raised", "s", START, 2, 0.7, "m", ["x"], "v", EVIDENCE, incident_id="a1")
CLEARED = Alert("a2", "cleared", "s", START, 2, 0.1, "m", [], None, [], incident_id="a1")
COOP = {"forward_to": "coop", "coop_user_type": "U", "coop_content_type": "C"}


def send(*alerts, **settings):
    return asyncio.run(
        send_again(Settings(**{"forward_secret": SECRET} | settings), SYSTEM, alerts)
    )


def test_the_standards_own_library_accepts_the_signature_under_either_secret():
    newer = "whsec_" + "A" * 32
    with Receiver().running() as server:
        assert send(ALERT, forward_url=server.url, forward_secret=f"{newer} {SECRET}") == [True]
    ((_, _, headers, body, _),) = server.heard
    assert (headers["webhook-id"], headers["Idempotency-Key"]) == ("a1", "a1")
    for secret in SECRET, newer:
        event = standardwebhooks.Webhook(secret).verify(body, headers)
    assert (event["type"], event["timestamp"]) == ("alert.raised", "2025-06-15T15:06:40.000Z")
    assert event["data"]["evidence"][0]["text"] == INSULTS[0]


def test_coop_gets_a_report_and_its_400_for_a_key_loses_nothing(monkeypatch):
    monkeypatch.setattr(courier, "FIRST_PAUSE", 0.01)
    title = json.dumps({"errors": [{"status": 400, "title": "Invalid API Key"}]}).encode()
    answers = [201, (400, {}, title)]
    with Receiver(lambda _: answers.pop()).running() as server:
        address = server.url.removesuffix("/hook")
        assert send(ALERT, CLEARED, forward_url=address, forward_secret="key", **COOP) == [True] * 2
    (request,) = server.taken
    report = request.json
    assert (request.path, request.headers["X-API-KEY"]) == ("/api/v1/report", "key")
    assert report["reporter"] == {"kind": "user", "id": "ucd", "typeId": "U"}
    assert report["reportedAt"] == "2025-06-15T15:06:40.000Z"
    items = report["reportedItem"], *report["additionalItems"]
    assert [(item["id"], item["typeId"], item["data"]["text"]) for item in items] == [
        (f"s/c{n}", "C", INSULTS[n]) for n in range(2)
    ]


def test_https_needs_a_certificate_that_is_trusted(tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with Receiver().running(context) as server:
        chosen = {"forward_url": server.url.replace("http", "https"), "forward_secret": SECRET}
        with pytest.raises(TimeoutError):
            asyncio.run(asyncio.wait_for(send_again(Settings(**chosen), SYSTEM, [ALERT]), 0.3))
        assert server.heard == []
        assert send(ALERT, forward_ca=tmp_path / "ca.pem", **chosen) == [True]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"forward_url": None}, "UCD_FORWARD_URL"),
        ({"forward_url": "http://review.example/hook"}, "only to loopback"),
        ({"forward_url": "http://127.0.0.1.example/hook"}, "only to loopback"),
        ({"forward_url": "http://localhost:80@review.example/"}, "only to loopback"),
        ({"forward_url": "http://127.0.0.999/"}, "only to loopback"),
        ({"forward_secret": "hunter2"}, "24 to 64 bytes"),
        ({"forward_secret": None}, "24 to 64 bytes"),
        ({"forward_to": "coop"}, "UCD_COOP_USER_TYPE"),
    ],
)
def test_unsafe_or_missing_settings_are_refused_before_anything_is_sent(settings, message):
    with pytest.raises(UcdError, match=message) as error:
        send(**{"forward_url": Receiver().url} | settings)
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("120", 120),
        (formatdate(START + 30, usegmt=True), 30),
        ("9" * 400, DAY),
        ("soon", 0),
        ("", 0),
    ],
    ids=["seconds", "date", "for ever", "nonsense", "none"],
)
def test_retry_after_is_read_in_both_of_its_forms(header, seconds):
    assert courier.seconds_to_wait(header, START) == seconds
