"""Mock servers, on loopback."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Server:
    """Subclasses give `respond(request)`, which returns a status, headers and a body."""

    def __enter__(self):
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                status, headers, body = outer.respond(self)
                if status is None:
                    return  # the connection is dropped
                self.send_response(status)
                for name, value in {"Content-Length": len(body), **headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                if self.command != "HEAD":
                    self.wfile.write(body)

            do_POST = do_HEAD = do_GET

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *arguments: None  # a client that has stopped waiting
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()


def completion(text, finish="stop"):
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": text},
        "finish_reason": finish,
    }
    return 200, {"Content-Type": "application/json"}, json.dumps({"choices": [choice]}).encode()


class ChatServer(Server):
    """Says "Yes, it is." unless `fault(number)` gives another response to that request."""

    KEY = "sk-test-0123456789abcdef"

    def __init__(self):
        self.requests, self.fault, self.delay = [], lambda number: None, 0
        self.open, self.most_open, self._lock = 0, 0, threading.Lock()

    @property
    def settings(self):
        return {"chat.url": f"{self.origin}/v1", "chat.model": "mock"}

    def respond(self, request):
        body = json.loads(request.rfile.read(int(request.headers["Content-Length"])))
        with self._lock:
            self.requests.append((request.path, request.headers, body, time.monotonic()))
            number, self.open = len(self.requests), self.open + 1
            self.most_open = max(self.most_open, self.open)
        time.sleep(self.delay)
        with self._lock:
            self.open -= 1
        return self.fault(number) or completion("Yes, it is.")
