"""A review tool on loopback, which misbehaves as it is told to."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from tests.support.broker import free_port

SECRET = "whsec_" + "c2l4dHktZm91ciBiaXRzIG9mIHRlc3Qgc2VjcmV0ISE="


class Heard(NamedTuple):
    at: float
    path: str
    headers: dict
    body: bytes
    status: int | None = None

    @property
    def json(self):
        return json.loads(self.body)


class Receiver:
    """`answer` gives a request its status, perhaps with headers and a body; or None to hang up."""

    def __init__(self, answer=lambda request: 204):
        self.answer, self.heard, self.port = answer, [], free_port()
        self.url = f"http://127.0.0.1:{self.port}/hook"

    @property
    def taken(self):
        return [each for each in self.heard if each.status and each.status < 300]

    @contextmanager
    def running(self, tls=None):
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                request = Heard(time.monotonic(), self.path, dict(self.headers), body)
                answer = receiver.answer(request)
                status, headers, text = answer if isinstance(answer, tuple) else (answer, {}, b"")
                receiver.heard.append(request._replace(status=status))
                if status:
                    with suppress(OSError):
                        self.send_response(status)
                        for name, value in headers.items():
                            self.send_header(name, value)
                        self.end_headers()
                        self.wfile.write(text)

            do_GET = do_POST

            def log_message(self, *_):
                pass

        with ThreadingHTTPServer(("127.0.0.1", self.port), Handler) as server:
            if tls:
                server.socket = tls.wrap_socket(server.socket, server_side=True)
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            try:
                yield self
            finally:
                server.shutdown()
