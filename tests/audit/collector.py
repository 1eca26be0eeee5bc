import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest


class Receiver(ThreadingHTTPServer):
    """An OTLP collector on loopback."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.status, self.requests = f"http://127.0.0.1:{self.server_port}", 200, []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def bytes(self):
        return b"".join(body for _, _, body in self.requests)

    @property
    def spans(self):
        batches = [ExportTraceServiceRequest.FromString(body) for _, _, body in self.requests]
        return [s for b in batches for r in b.resource_spans for scope in r.scope_spans for s in scope.spans]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append((self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(self.server.status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *args):
        pass
