"""Made-up advisories: a loopback service for npm, pip-audit and NuGet, and an offline database for osv-scanner.

The package `demo` is vulnerable below version 2, and every other package is sound.
"""

import gzip
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ADVISORY = "GHSA-test-0000-0001"
_ADDRESS = f"https://example.com/advisories/{ADVISORY}"


def osv_record(ecosystem, name="demo", **fields):
    events = [{"introduced": "0"}, {"fixed": "2.0.0"}]
    affected = {"package": {"ecosystem": ecosystem, "name": name}, "ranges": [{"type": "ECOSYSTEM", "events": events}]}
    record = {"id": ADVISORY, "modified": "2026-01-01T00:00:00Z", "summary": "Test advisory", "affected": [affected]}
    return record | fields


def write_database(folder, *records):
    for record in records:
        home = folder / "osv-scanner" / record["affected"][0]["package"]["ecosystem"]
        home.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(home / "all.zip", "a") as archive:
            archive.writestr(f"{record['id']}.json", json.dumps(record))


def write_nuget_package(feed, name, version):
    feed.mkdir(exist_ok=True)
    facts = f"<id>{name}</id><version>{version}</version><authors>Test</authors><description>Test</description>"
    with zipfile.ZipFile(feed / f"{name}.{version}.nupkg", "w") as archive:
        archive.writestr(f"{name}.nuspec", f"<package><metadata>{facts}</metadata></package>")


class Advisories(ThreadingHTTPServer):
    """Paths that start with `broken` answer 500. `requests` holds each path and body."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.broken = [], ()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *details):
        self.shutdown()
        super().__exit__(*details)

    def answer(self, path, body):
        if path.endswith("/advisories/bulk"):
            advisory = {"id": 1, "url": _ADDRESS, "title": "Test advisory", "severity": "moderate"}
            return {"demo": [advisory | {"vulnerable_versions": "<2.0.0"}]} if "demo" in body else {}
        if path == "/v1/query":
            return (
                {"vulns": [osv_record("PyPI")]} if body["package"]["name"] == "demo" and body["version"] < "2" else {}
            )
        return {
            "/demo": {"name": "demo", "versions": {v: {"name": "demo", "version": v} for v in ("1.0.0", "2.0.0")}},
            "/nuget/index.json": {
                "version": "3.0.0",
                "resources": [{"@id": f"{self.url}/nuget/data/pages.json", "@type": "VulnerabilityInfo/6.7.0"}],
            },
            "/nuget/without-data.json": {"version": "3.0.0", "resources": []},
            "/nuget/data/pages.json": [
                {"@name": "base", "@id": f"{self.url}/nuget/data/base.json", "@updated": "2026-01-01T00:00:00Z"}
            ],
            "/nuget/data/base.json": {"demo": [{"url": _ADDRESS, "severity": 2, "versions": "(, 2.0.0)"}]},
        }.get(path)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = json.loads(gzip.decompress(data) if self.headers.get("Content-Encoding") == "gzip" else data or "{}")
        self.server.requests.append((self.path, body))
        answer = self.server.answer(self.path, body)
        text = json.dumps({"error": "Not found"} if answer is None else answer).encode()
        self.send_response(500 if self.path.startswith(self.server.broken) else 404 if answer is None else 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    do_POST = do_GET

    def log_message(self, *_):
        pass
