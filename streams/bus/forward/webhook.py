"""Alerts as Standard Webhooks 1.0.0, with symmetric signatures."""

import hmac
from base64 import b64decode, b64encode

import msgspec

from streams.alerts import Alert
from streams.bus.forward.destination import REFUSALS, Request, iso_time
from ucd_core.errors import UcdError

KEY_BYTES = range(24, 65)


class Webhook:
    """With several secrets it signs with each, so that one can be replaced with no pause."""

    def __init__(self, secrets: str) -> None:
        try:
            encoded = (each.removeprefix("whsec_") for each in secrets.split())
            self._keys = [
                b64decode(each + "=" * (-len(each) % 4), validate=True) for each in encoded
            ]
        except ValueError:
            self._keys = []
        if not self._keys or any(len(key) not in KEY_BYTES for key in self._keys):
            raise UcdError(
                "UCD_FORWARD_SECRET must be whsec_ and then 24 to 64 bytes in base64. Make one "
                "with: echo whsec_$(openssl rand -base64 32)"
            )

    def request(self, alert: Alert, now: float) -> Request:
        event = {"type": f"alert.{alert.status}", "timestamp": iso_time(alert.ts), "data": alert}
        body, sent = msgspec.json.encode(event), str(int(now))
        signed = f"{alert.alert_id}.{sent}.".encode() + body
        digests = (b64encode(hmac.digest(key, signed, "sha256")).decode() for key in self._keys)
        headers = {
            "webhook-id": alert.alert_id,
            "webhook-timestamp": sent,
            "webhook-signature": " ".join(f"v1,{digest}" for digest in digests),
        }
        return Request(body, headers)

    def refuses(self, status: int, answer: bytes) -> bool:
        return status in REFUSALS
