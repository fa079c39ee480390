"""Proxies and certificate authorities. Every proxy here is a server of the test's own, and no name is looked up."""

import datetime
import random
import select
import socket
import socketserver
import ssl
import threading
from contextlib import contextmanager

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from quality_studio.agents import registry
from quality_studio.agents.contract import Reply
from quality_studio.errors import QualityError
from quality_studio.system.network import DownloadError, download
from quality_studio.system.proxies import is_loopback, proxy_for, with_direct_loopback
from tests.support.stand_in import StandIn
from tests.support.stand_in_agents import ask, enter_empty_home

REMOTE = "http://models.example/v1"


@pytest.fixture(autouse=True)
def _empty_home(monkeypatch, tmp_path):
    enter_empty_home(monkeypatch, tmp_path)
    for scheme in ("http", "https", "all", "no"):
        monkeypatch.delenv(f"{scheme}_proxy", raising=False)
        monkeypatch.delenv(f"{scheme.upper()}_PROXY", raising=False)


@contextmanager
def serving(handle):
    """Yields the port of a loopback server that gives each connection to `handle`."""
    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), lambda connection, *_: handle(connection))
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server.server_address[1]
    finally:
        server.shutdown()
        server.server_close()


def relay(client, model):
    with socket.create_connection(model._server.server_address) as server:
        while True:
            source = select.select([client, server], [], [])[0][0]
            data = source.recv(65536)
            if not data:
                return
            (server if source is client else client).sendall(data)


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "http_proxy", "ALL_PROXY"])
def test_loopback_goes_direct(model, monkeypatch, variable):
    with StandIn() as proxy:
        monkeypatch.setenv(variable, proxy.url.removesuffix("/v1"))
        assert registry.connect("api", model.url).destination == model.url
        assert isinstance(ask("api", model.url), Reply)
        assert b"plan_type" in download(f"{model.url}/usage", 1000)
    assert (len(model.calls), proxy.calls) == (1, [])


def test_loopback_ignores_settings_that_are_broken(model, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks4://[")
    monkeypatch.setenv("SSL_CERT_FILE", "missing.pem")
    assert isinstance(ask("api", model.url), Reply)


def test_what_counts_as_loopback():
    local = ["localhost", "LOCALHOST.", "a.localhost", "127.9.8.7", "127.1", "0.0.0.0", "[::1]", "[::ffff:127.0.0.1]"]
    remote = ["localhost.example", "127.0.0.1.example", "192.0.2.1", "[2001:db8::1]", "localhost@models.example"]
    assert [host for host in local + remote if is_loopback(f"http://{host}:8080/v1")] == local


def test_another_proxy_is_named_without_its_login_and_is_used(model, monkeypatch):
    address = model.url.removeprefix("http://").removesuffix("/v1")
    monkeypatch.setenv("HTTP_PROXY", f"ann:hunter2@{address}")
    assert registry.connect("api", REMOTE).destination == f"{REMOTE}, through the proxy http://{address} (HTTP_PROXY)"
    assert isinstance(ask("api", REMOTE), Reply)
    assert model.calls[0].path == f"{REMOTE}/chat/completions"
    assert "proxy-authorization" in model.calls[0].headers


def test_socks_works(model, monkeypatch):
    requests = []

    def socks(client):
        client.recv(256)
        client.sendall(b"\x05\x00")
        requests.append(client.recv(256))
        client.sendall(b"\x05\x00\x00\x01" + bytes(6))
        relay(client, model)

    with serving(socks) as port:
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{port}")
        assert f"socks5://127.0.0.1:{port} (ALL_PROXY)" in registry.connect("api", REMOTE).destination
        assert isinstance(ask("api", REMOTE), Reply)
    assert b"models.example" in requests[0]


@pytest.mark.http
def test_a_proxy_that_speaks_no_socks_is_named(monkeypatch):
    def answer_in_http(client):
        client.recv(256)
        client.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    with serving(answer_in_http) as port:
        monkeypatch.setenv("ALL_PROXY", f"socks5://ann:hunter2@127.0.0.1:{port}")
        failure = ask("api", REMOTE)
        with pytest.raises(DownloadError, match="ALL_PROXY"):
            download(REMOTE, 1000)
    assert failure.kind == "unreachable"
    assert "ALL_PROXY" in failure.message
    assert "hunter2" not in failure.message


@pytest.mark.parametrize(
    "proxy", ["socks4://ann:hunter2@proxy:1", "http://", "proxy:hunter2", "http://[", "ann:12/hunter2@proxy", "a b"]
)
def test_a_bad_proxy_is_refused_before_consent(monkeypatch, proxy):
    monkeypatch.setenv("HTTP_PROXY", proxy)
    with pytest.raises(QualityError, match="HTTP_PROXY") as refusal:
        registry.connect("api", REMOTE)
    assert refusal.value.code == "bad-proxy"
    assert "hunter2" not in str(refusal.value)


def test_no_proxy_is_read_as_httpx_reads_it(monkeypatch):
    from httpx2 import URL
    from httpx2._utils import URLPattern, get_environment_proxies

    entries = ["*", "corp.example", ".corp.example", "*.corp.example", "A.Corp.example", "a.corp.example:8443", "[", ""]
    entries += ["192.0.2.0/24", "192.0.2.7", "2001:db8::/32", "[2001:db8::1]", "https://corp.example", "rp.example"]
    hosts = ["corp.example", "a.corp.example", "a.corp.example:8443", "192.0.2.7", "198.51.100.1", "[2001:db8::1]"]
    generator = random.Random(6)
    for _ in range(200):
        env = {"ALL_PROXY": "http://proxy.example:1", "NO_PROXY": ", ".join(generator.sample(entries, 2))}
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        url = f"{generator.choice(['http', 'https'])}://{generator.choice(hosts)}/v1"
        mounts = get_environment_proxies()
        exemptions = [URLPattern(pattern) for pattern in mounts if mounts[pattern] is None]
        direct = not mounts or any(pattern.matches(URL(url)) for pattern in exemptions)
        assert (proxy_for(url) is None, proxy_for(url, env) is None) == (direct, direct), (env, url)


def test_a_program_is_told_of_each_host_that_goes_direct():
    env = {"HTTPS_PROXY": "proxy.example:1", "no_proxy": "192.0.2.0/24"}
    for url, host in [("http://127.0.0.2:1/v1", "127.0.0.2"), ("https://192.0.2.7/v1", "192.0.2.7")]:
        changed = with_direct_loopback(env, url)
        assert changed["NO_PROXY"] == changed["no_proxy"]
        assert {"192.0.2.0/24", "localhost", host} <= set(changed["NO_PROXY"].split(","))
    assert "models.example" not in with_direct_loopback(env, REMOTE)["NO_PROXY"]
    assert with_direct_loopback({"HOME": "h"}, REMOTE) == {"HOME": "h"}


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "SSL_CERT_DIR"])
def test_bad_certificate_settings_are_refused_before_consent(monkeypatch, tmp_path, variable):
    (tmp_path / "empty.pem").write_text("no certificate")
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv(variable, str(tmp_path / "empty.pem"))
    with pytest.raises(QualityError, match=variable):
        registry.connect("api", "https://models.example/v1")


def write_certificate(path):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=localhost")
    now = datetime.datetime.now(datetime.UTC)
    day = datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem) + private)


def test_a_private_authority_is_trusted_once_it_is_named(model, monkeypatch, tmp_path):
    write_certificate(tmp_path / "private.pem")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "private.pem")

    def secure(client):
        try:
            with context.wrap_socket(client, server_side=True) as secured:
                relay(secured, model)
        except OSError:
            return

    with serving(secure) as port:
        failure = ask("api", f"https://localhost:{port}")
        assert (failure.kind, "SSL_CERT_FILE" in failure.message) == ("setup", True)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "private.pem"))
        assert isinstance(ask("api", f"https://localhost:{port}"), Reply)
