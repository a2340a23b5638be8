"""Speaks CoreNLP's HTTP protocol, for stanza's real client. Run as a script, it stands in for java.

It is no OpenIE: a line "A b c d." gives the triples (A, b, c d) and (A, b, c).
"""

import ast
import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


def triple(words):
    parts = {"subject": words[0], "relation": words[1], "object": " ".join(words[2:])}
    spans = {"subjectSpan": [0, 1], "relationSpan": [1, 2], "objectSpan": [2, len(words)]}
    return parts | spans


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.reply(200 if self.path == "/ping" else 404, "pong\n")

    def do_POST(self):
        text = self.rfile.read(int(self.headers["Content-Length"])).decode()
        properties = ast.literal_eval(parse_qs(urlsplit(self.path).query)["properties"][0])
        if len(text) > 100_000:
            return self.reply(400, "Request is too long to be handled by server")
        if "CRASH" in text:
            return self.reply(500, "java.lang.OutOfMemoryError:\n Java heap space")
        if not properties["annotators"].endswith("depparse,natlog,openie"):
            return self.reply(500, "annotator openie requires annotation natlog")
        if properties["outputFormat"] != "json" or "HTML" in text:
            return self.reply(200, "<html></html>")
        lines = [line.rstrip(".").split() for line in text.split("\n")]
        sentences = [
            {"index": index, "openie": [triple(words), triple(words[:3])] if words[2:] else []}
            for index, words in enumerate(lines)
        ]
        self.reply(200, json.dumps({"sentences": sentences}))

    def reply(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


def server(port=0):
    return ThreadingHTTPServer(("127.0.0.1", port), Handler)


if __name__ == "__main__":
    assert "edu.stanford.nlp.pipeline.StanfordCoreNLPServer" in sys.argv
    server(int(sys.argv[sys.argv.index("-port") + 1])).serve_forever()
