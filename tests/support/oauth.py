"""An OAuth 2 token endpoint on loopback, for a broker that takes unsigned tokens."""

import json
import threading
import time
from base64 import b64encode, urlsafe_b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl


def unsigned_token(subject, scope):
    now = time.time()
    parts = {"alg": "none"}, {"sub": subject, "scope": scope, "iat": now - 5, "exp": now + 3600}
    encoded = (urlsafe_b64encode(json.dumps(part).encode()).rstrip(b"=") for part in parts)
    return b".".join(encoded).decode() + "."


@contextmanager
def token_server(client, secret):
    """Yields its address."""
    login = "Basic " + b64encode(f"{client}:{secret}".encode()).decode()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
            known = (self.headers["Authorization"], form["grant_type"]) == (
                login,
                "client_credentials",
            )
            grant = {"access_token": unsigned_token(client, form.get("scope")), "expires_in": 3600}
            self.send_response(200 if known else 401)
            self.end_headers()
            self.wfile.write(json.dumps(grant if known else {"error": "invalid_client"}).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/token"
        server.shutdown()
