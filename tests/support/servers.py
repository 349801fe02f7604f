"""Mock servers, on loopback."""

import base64
import io
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from PIL import Image


class _HttpServer(ThreadingHTTPServer):
    request_queue_size = 128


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

        self._server = _HttpServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *arguments: None  # a client that has stopped waiting
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()


def completion(text, finish="stop", **fields):
    """A reply that took 100 tokens in and 10 out."""
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": text},
        "finish_reason": finish,
    }
    body = {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}, **fields}
    return 200, {"Content-Type": "application/json"}, json.dumps(body).encode()


def text_of(body):
    """The text of a request's last message."""
    return "\n".join(part.get("text", "") for part in body["messages"][-1]["content"])


def images_of(body):
    """The images in a request's last message."""
    content = body["messages"][-1]["content"]
    parts = (part["image_url"]["url"] for part in content if "image_url" in part)
    return [Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))) for url in parts]


class ChatServer(Server):
    """Replies with `script(body)`, unless `fault(number)` gives another response."""

    KEY = "sk-test-0123456789abcdef"

    def __init__(self):
        self.requests, self.fault, self.delay = [], lambda number: None, 0
        self.script = lambda body: "Yes, it is."
        self.open, self.most_open, self._lock = 0, 0, threading.Lock()

    @property
    def settings(self):
        return {"chat.url": f"{self.origin}/v1", "chat.model": "mock"}

    @property
    def bodies(self):
        return [body for _, _, body, _ in self.requests]

    def respond(self, request):
        body = json.loads(request.rfile.read(int(request.headers["Content-Length"])))
        with self._lock:
            self.requests.append((request.path, request.headers, body, time.monotonic()))
            number, self.open = len(self.requests), self.open + 1
            self.most_open = max(self.most_open, self.open)
        time.sleep(self.delay)
        with self._lock:
            self.open -= 1
        return self.fault(number) or completion(self.script(body))
