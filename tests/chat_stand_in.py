"""A server on loopback that speaks OpenAI's chat completions, with any fault that a test wants."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


def event(**fields):
    return f"data: {json.dumps({'object': 'chat.completion.chunk'} | fields)}\n\n"


def saying(text, reason="stop", prompt_tokens=None):
    """A streamed reply. With no `reason`, it breaks off."""
    pieces = [text[at : at + 5] for at in range(0, len(text), 5)]
    events = [event(choices=[{"index": 0, "delta": {"content": each}}]) for each in pieces]
    if reason:
        events.append(event(choices=[{"index": 0, "delta": {}, "finish_reason": reason}]))
        events.append(event(choices=[], usage={"prompt_tokens": prompt_tokens or 10**5}))
        events.append("data: [DONE]\n\n")
    return 200, {"Content-Type": "text/event-stream"}, events


def refusing(status, message, **headers):
    headers = {"Content-Type": "application/json", "Retry-After-Ms": "1"} | headers
    return status, headers, [json.dumps({"error": {"message": message}})]


@contextmanager
def chat_server():
    """Each request takes the first of `replies`, and the last one is given again and again."""
    state = SimpleNamespace(replies=[], requests=[], is_over=threading.Event())

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            state.requests.append(SimpleNamespace(path=self.path, headers=self.headers, body=body))
            reply = state.replies.pop(0) if len(state.replies) > 1 else state.replies[0]
            status, headers, parts = reply() if callable(reply) else reply
            with suppress(ConnectionError):
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                for part in parts:
                    self.wfile.write(part.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        state.url = f"http://127.0.0.1:{server.server_port}/v1"
        try:
            yield state
        finally:
            state.is_over.set()
            server.shutdown()
