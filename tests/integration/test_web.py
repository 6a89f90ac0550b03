"""The dashboard's server and its metrics, against a real service, nginx and Prometheus."""
import base64
import contextlib
import json
import shutil
import socket
import subprocess
import sys

import pytest

from dashboards import NAME, PASSWORD, Dashboard, dashboard, make_certificate, running
from modbus_devices import listening
from programs import ROOT, eventually, free_port, millwatch, refusal, run
from running_service import Device, Service

MONITORS = """monitors:
  bond: {target: lab, inputs: [glue], period: 50ms, models: [bond.json], limits: {low: 0.35}}
  'belt "1"': {target: {tag: power}, inputs: [glue], period: 50ms}
alerts: {on_delay: 100ms, off_delay: 100ms}
"""


@pytest.fixture
def plant(tmp_path):
    (tmp_path / "known.csv").write_text("glue,bond\n" + "".join(f"{k / 4},{k / 80}\n" for k in range(16, 48)))
    millwatch("train", tmp_path / "known.csv", "--target", "bond", "--method", "ridge", "--out", tmp_path / "bond.json")
    with Device(glue=9.0, power=40.0) as device, Service(tmp_path, device.config("50ms") + MONITORS) as service:
        millwatch("-c", service.config, "web", "user", NAME, input=PASSWORD + "\n")
        eventually(lambda: service.monitor("bond")["estimate"])
        yield device, service


def test_changes_take_a_login_from_our_own_pages(plant):
    _, service = plant
    result = {"command": "lab_add", "monitor": "bond", "values": [0.4], "at": "now", "user": "someone else"}
    with dashboard(service) as web:
        assert web.call("/api/status")[0] == 200
        assert web.call("/api/status", Host="rebound.example")[0] == 421
        assert web.call("/api/change", result)[0] == 401
        assert web.log_in() == 200
        assert web.call("/api/change", result, Origin="http://other.example")[0] == 403
        assert web.call("/api/change", result, Content_Type="text/plain")[0] == 403
        assert web.call("/api/change", {"command": "reload"})[0] == 403
        assert web.call("/api/change", {**result, "note": "x" * 20000})[0] == 413
        assert web.call("/../../../../etc/passwd")[0] == 404
        assert web.call("/api/trend?monitor=bond&from=2&to=1")[0] == 400
        assert service.json("lab", "list", "bond") == []
        assert json.loads(web.call("/api/change", result)[1])["author"].startswith(NAME)
        service.command("web", "user", NAME, "--remove")
        assert web.call("/api/change", result)[0] == 401
        assert [web.log_in() for _ in range(11)] == [403] * 10 + [429]


def test_a_name_is_known_as_a_tablet_types_it(plant):
    service = plant[1]
    millwatch("-c", service.config, "web", "user", "Ann", input=PASSWORD + "\n")
    millwatch("-c", service.config, "web", "user", "ann", input="another password\n")
    with dashboard(service) as web:
        for typed, password, user in (("Lab1 ", PASSWORD, NAME), ("Ann ", PASSWORD, "Ann"),
                                      (" ann", "another password", "ann")):
            assert json.loads(web.call("/api/login", {"name": typed, "password": password})[1])["user"] == user
        assert [web.log_in("LAB1" + " " * k, "a guess") for k in range(11)] == [403] * 10 + [429]


def test_the_charts_show_the_limits_in_force_whatever_the_file_says(plant):
    _, service = plant
    text = service.config.read_text()

    def limit():
        service.result(command="flush")
        code, body = web.call(f"/api/trend?monitor=bond&from=0&to={10 ** 13}")
        assert code == 200, body
        return [change["low"] for change in json.loads(body)["changes"]][-1:]

    with dashboard(service) as web:
        for edited in (text + "half a line: [", text.replace("low: 0.35", "low: 0.2")):
            service.config.write_text(edited)
            assert eventually(limit) == [0.35]
        service.command("reload")
        assert limit() == [0.2]
        service.result(command="refresh")
        assert limit() == [0.2]


def test_a_counter_keeps_all_its_digits(plant):
    device, service = plant
    device.values["power"] = 2.0 ** 31
    eventually(lambda: service.json("status")["tags"]["power"]["value"] == 2 ** 31)
    with dashboard(service) as web:
        assert json.loads(web.call("/api/status?tags=1")[1])["tags"]["power"]["value"] == 2 ** 31


def test_the_pages_show_the_zone_that_typed_times_are_read_in(plant, monkeypatch):
    device, service = plant
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    for setting, zone in (("", "Asia/Tokyo"), ("timezone: Europe/Warsaw\n", "Europe/Warsaw")):
        service.configure(setting + device.config("50ms") + MONITORS)
        with dashboard(service) as web:
            assert json.loads(web.call("/api/session")[1])["timezone"] == zone


@pytest.mark.parametrize("host_line", ["proxy_set_header Host $http_host;", "proxy_set_header Host $host;", ""])
def test_behind_nginx(plant, tmp_path, host_line):
    device, service = plant
    service.configure(device.config("50ms") + MONITORS + "web: {host_names: [line1.example]}\n")
    proxy = Dashboard(free_port(), make_certificate(tmp_path))
    name = f"line1.example:{proxy.port}"
    login = {"name": NAME, "password": PASSWORD}
    with dashboard(service) as web:
        site = (ROOT / "config/examples/nginx.conf").read_text()
        for example, ours in (("listen 443", f"listen 127.0.0.1:{proxy.port}"), (":8620", f":{web.port}"),
                              ("/etc/ssl/certs/line1.pem", "certificate.pem"),
                              ("/etc/ssl/private/line1.key", "key.pem"),
                              ("proxy_set_header Host $http_host;", host_line)):
            assert example in site
            site = site.replace(example, ours)
        folders = "".join(f"{use}_temp_path {use};" for use in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (tmp_path / "nginx.conf").write_text(
            f"daemon off; master_process off; pid nginx.pid; events {{}} http {{access_log off; {folders}\n{site}}}")
        with running(shutil.which("nginx") or "/usr/sbin/nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"):
            eventually(lambda: listening(proxy.port))
            assert proxy.call("/api/status", Host=name)[0] == 401
            code, body = proxy.call("/api/login", login, Host=name, Origin="https://other.example")
            assert code == 403 and "web.host_names" in body
            assert proxy.call("/api/login", login, Host=name, Origin=f"https://{name}")[0] == 200
            assert proxy.headers["Set-Cookie"].endswith("; Secure")
            result = {"command": "lab_add", "monitor": "bond", "values": [0.4], "at": "now"}
            assert proxy.call("/api/change", result, Host=name, Origin=f"https://{name}")[0] == 200
        assert web.call("/api/login", login, Origin=f"http://127.0.0.1:{web.port}")[0] == 200
        assert "Secure" not in web.headers["Set-Cookie"]


@pytest.mark.parametrize("start", [b"", b"GET / HT", b"POST /api/login HTTP/1.1\r\nContent-Length: 999\r\n\r\n{"])
def test_clients_that_never_finish_lock_nobody_out(plant, start):
    with dashboard(plant[1]) as web, contextlib.ExitStack() as clients:
        for _ in range(6):
            for _ in range(130):
                clients.enter_context(socket.create_connection(("127.0.0.1", web.port))).sendall(start)
            assert "millwatch_up 1" in web.call("/metrics")[1] and web.log_in() == 200


def test_a_failed_look_up_is_left_for_systemd_to_try_again(tmp_path):
    # An unknown interface fails the look-up with no query to a name server.
    done = run("-c", Service(tmp_path).config, "web", "--listen", "[fe80::1%absent]:8620")
    assert done.returncode == 1 and "cannot look up" in done.stderr


def test_the_example_rules_keep_alerts_while_the_service_is_silent():
    subprocess.run(["promtool", "test", "rules", ROOT / "tests/integration/prometheus-rules-test.yaml"], check=True)


def test_beyond_this_machine_everything_takes_tls_and_a_login(plant, tmp_path):
    device, service = plant
    assert "needs TLS" in refusal("-c", service.config, "web", "--listen", f"0.0.0.0:{free_port()}")
    service.configure(device.config("50ms") + MONITORS +
                      "web: {host_names: [line.example], certificate_file: certificate.pem, key_file: key.pem}\n")
    with dashboard(service, make_certificate(tmp_path)) as web:
        for path in ("/api/status", "/api/alert-log", "/api/results?monitor=bond&from=1&to=2", "/metrics"):
            assert web.call(path)[0] == 401
            assert web.headers["WWW-Authenticate"].startswith("Basic " if path == "/metrics" else "Cookie ")
        basic = "Basic " + base64.b64encode(f"{NAME}:{PASSWORD}".encode()).decode()
        assert web.call("/metrics", Authorization=basic)[0] == 200
        assert web.log_in() == 200
        assert web.call("/api/status", Host="line.example")[0] == 200


def test_prometheus_takes_the_metrics_and_the_example_rules(plant, tmp_path):
    device, service = plant
    device.values["glue"] = 5.0
    eventually(lambda: service.standing("limit"))
    with dashboard(service) as web:
        metrics = web.call("/metrics")[1]
        subprocess.run(["promtool", "check", "metrics"], input=metrics, text=True, check=True, stderr=sys.stderr)
        assert 'millwatch_measured{monitor="belt \\"1\\""} 40\n' in metrics
        (tmp_path / "prometheus.yaml").write_text(json.dumps({
            "global": {"scrape_interval": "1s", "evaluation_interval": "200ms"},
            "rule_files": [str(ROOT / "config/examples/prometheus-rules.yaml")],
            "scrape_configs": [{"job_name": "millwatch", "static_configs": [{"targets": [f"127.0.0.1:{web.port}"]}]}]}))
        prometheus = Dashboard(free_port())

        def firing():
            with contextlib.suppress(OSError, ValueError):
                alerts = json.loads(prometheus.call("/api/v1/alerts")[1])["data"]["alerts"]
                return [alert for alert in alerts if alert["labels"].get("kind") == "limit"]

        with running("prometheus", f"--config.file={tmp_path}/prometheus.yaml", f"--storage.tsdb.path={tmp_path}/data",
                     f"--web.listen-address=127.0.0.1:{prometheus.port}", "--log.level=error"):
            assert eventually(firing)[0]["labels"]["subject"] == "bond"
        service.stop()
        assert [line for line in web.call("/metrics")[1].splitlines() if line[0] != "#"] == ["millwatch_up 0"]
