"""An HTTP proxy on loopback that stands before one server, and adds latency, faults or TLS."""

import contextlib
import http.client
import ssl
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def make_certificate(folder, address="127.0.0.1"):
    """Returns the files of a certificate that signs itself, and of its key."""
    files = folder / f"{address}.pem", folder / f"{address}.key"
    line = ["openssl", "req", "-x509", "-nodes", "-days", "2"]
    line += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    line += ["-subj", "/CN=test", "-addext", f"subjectAltName=IP:{address}"]
    subprocess.run([*line, "-out", files[0], "-keyout", files[1]], check=True, capture_output=True)
    return files


class Forwarder(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        # A client may hang up at any time, or refuse the certificate.
        with contextlib.suppress(OSError):
            super().handle()

    def do_GET(self):
        proxy = self.server
        with proxy.lock:
            number = len(proxy.requests)
            proxy.requests.append(self.path)
            proxy.clients.add(self.client_address)
        time.sleep(proxy.latency)
        fault = proxy.fault(number, self)
        if isinstance(fault, tuple):
            status, headers, body = fault
        else:
            with contextlib.closing(http.client.HTTPConnection(proxy.upstream)) as connection:
                connection.request("GET", self.path, headers=dict(self.headers))
                reply = connection.getresponse()
                status, headers, body = reply.status, dict(reply.headers), reply.read()
        self.send_response_only(status)
        headers.pop("Transfer-Encoding", None)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        is_partial = fault in ("cut", "stall")
        self.wfile.write(body[: len(body) // 2] if is_partial else body)
        if fault == "stall":
            proxy.stopped.wait()
        self.close_connection = is_partial


class FaultyProxy(ThreadingHTTPServer):
    """Runs for the length of a `with`. The Host header passes unchanged, so signatures hold.

    `fault(number, request)` gives None, "cut", "stall" or (status, headers, body).
    """

    request_queue_size = 512

    def __init__(self, upstream, fault=lambda *_: None, latency=0, certificate=None):
        super().__init__(("127.0.0.1", 0), Forwarder)
        self.upstream, self.fault, self.latency = upstream, fault, latency
        self.requests, self.clients = [], set()
        self.lock, self.stopped = threading.Lock(), threading.Event()
        self.host = f"127.0.0.1:{self.server_port}"
        self.endpoint = f"{'https' if certificate else 'http'}://{self.host}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            self.socket = context.wrap_socket(
                self.socket, server_side=True, do_handshake_on_connect=False
            )

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01]).start()
        return self

    def __exit__(self, *_):
        self.stopped.set()
        self.shutdown()
        self.server_close()
