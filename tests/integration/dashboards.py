"""A real `millwatch web` on loopback, and a plain HTTP client of it."""
import contextlib
import http.client
import json
import ssl
import subprocess

from programs import BIN, free_port

NAME, PASSWORD = "lab1", "a long password"


@contextlib.contextmanager
def running(*words):
    process = subprocess.Popen(list(map(str, words)), stdout=subprocess.PIPE, text=True)
    try:
        yield process
    finally:
        process.terminate()
        process.communicate()


class Dashboard:
    def __init__(self, port, tls=None):
        self.port, self.tls, self.cookie = port, tls, ""

    def call(self, path, body=None, **headers):
        connection = (http.client.HTTPSConnection("127.0.0.1", self.port, context=self.tls) if self.tls
                      else http.client.HTTPConnection("127.0.0.1", self.port))
        headers = {"Cookie": self.cookie, "Content-Type": "application/json",
                   **{name.replace("_", "-"): value for name, value in headers.items()}}
        with contextlib.closing(connection):
            connection.request("GET" if body is None else "POST", path, body and json.dumps(body), headers)
            reply = connection.getresponse()
            self.headers = reply.headers
            self.cookie = reply.getheader("Set-Cookie", self.cookie).split(";")[0]
            return reply.status, reply.read().decode()

    def log_in(self, name=NAME, password=PASSWORD):
        return self.call("/api/login", {"name": name, "password": password})[0]


@contextlib.contextmanager
def dashboard(service, tls=None, port=None):
    port = port or free_port()
    with running(BIN / "millwatch", "-c", service.config, "web", "--listen", f"127.0.0.1:{port}") as process:
        assert f"127.0.0.1:{port}" in process.stdout.readline()
        yield Dashboard(port, tls)
    assert process.returncode == 0


def make_certificate(folder):
    """Returns a client's context that trusts it."""
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-subj", "/CN=line", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "key.pem", "-out",
                    "certificate.pem"], cwd=folder, check=True, capture_output=True)
    return ssl.create_default_context(cafile=folder / "certificate.pem")
