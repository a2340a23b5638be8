"""Stands before a real OpenSearch: injects faults, or poses as Elasticsearch for its client."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import urllib3


class Proxy(ThreadingHTTPServer):
    def __init__(self, upstream, version=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.upstream, self.version = upstream, version
        self.flavor = "default"
        self.authorization = None  # the header to insist on
        self.refusals = []  # (end of a path, status): answered in turn, and not passed on
        self.edits = []  # (end of a path, function): applied in turn to a real reply
        self.seen = []  # (path, user agent)
        self.bodies = []  # (path, the JSON of each line)


def take(queue, path):
    return queue.pop(0)[1] if queue and path.endswith(queue[0][0]) else None


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        proxy, path = self.server, self.path.partition("?")[0]
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        proxy.seen.append((path, self.headers["User-Agent"]))
        proxy.bodies.append((path, list(map(json.loads, body.splitlines()))))
        if self.headers["Authorization"] != proxy.authorization:
            return self.reply(401, {"error": "unauthorized"})
        if status := take(proxy.refusals, path):
            return self.reply(status, {"error": "refused"})
        if proxy.flavor == "serverless" and (b"number_of_shards" in body or b"excludes" in body):
            return self.reply(400, {"error": "not available when running in serverless mode"})
        kind = "x-ndjson" if path.endswith(("_bulk", "_msearch")) else "json"
        headers = {"Content-Type": f"application/{kind}"}
        real = urllib3.request(self.command, proxy.upstream + self.path, body=body, headers=headers)
        reply = real.json()
        if path == "/" and proxy.version:
            reply["version"] = {"number": proxy.version, "build_flavor": proxy.flavor}
        if edit := take(proxy.edits, path):
            edit(reply)
        self.reply(real.status, reply)

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def reply(self, status, content):
        body = json.dumps(content).encode()
        self.send_response(status)
        # Elasticsearch answers in the versioned media type that its client asks for.
        asked = self.headers.get("Accept", "")
        self.send_header("Content-Type", asked if "elasticsearch" in asked else "application/json")
        self.send_header("Content-Length", str(len(body)))
        if self.server.version:
            self.send_header("X-Elastic-Product", "Elasticsearch")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass
