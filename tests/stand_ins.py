"""Upstreams on loopback that answer whatever a test likes."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from types import SimpleNamespace

from support import text_reply


@contextmanager
def stand_in(respond):
    """An upstream that writes whatever `respond` likes, and remembers what it was sent."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
            seen.append(self)
            respond(self)

        do_DELETE = do_POST

        def answer(self, body, status=200, **headers):
            self.send_response(status)
            for name, value in {"content_type": "application/json", **headers}.items():
                self.send_header(name.replace("_", "-"), value)
            self.end_headers()
            self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=[0.01]).start()
        try:
            yield SimpleNamespace(url=f"http://127.0.0.1:{httpd.server_port}", seen=seen)
        finally:
            httpd.shutdown()


def never_the_same():
    """Like a real model, it never gives one reply twice. A prompt that starts with `busy` gets a 429 the first time."""
    numbers, refused = count(1), set()

    def respond(request):
        prompt = json.loads(request.body)["contents"][-1]["parts"][0]["text"]
        if prompt.startswith("busy") and prompt not in refused:
            refused.add(prompt)
            request.answer({"error": {"code": 429, "message": "Quota."}}, 429)
        else:
            request.answer(text_reply(f"{prompt} #{next(numbers)}"))

    return stand_in(respond)
