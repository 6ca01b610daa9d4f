import threading
from dataclasses import replace
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from datapipe_lib.catalog import Download
from datapipe_lib.catalog.registry import DEFINITIONS


@pytest.fixture(autouse=True)
def data_dir(tmp_path, monkeypatch):
    """Each test has a data folder of its own, and what it registers is forgotten."""
    monkeypatch.setenv("DATAPIPE_DATA_DIR", str(tmp_path / "datasets"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    before = dict(DEFINITIONS)
    yield tmp_path / "datasets"
    DEFINITIONS.clear()
    DEFINITIONS.update(before)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site, name = self.server, self.path[1:]
        site.requests.append(name)
        if name not in site.files:
            self.send_error(404)
            return
        data = site.files[name]
        self.send_response(200)
        if site.tells_length:
            self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data[: len(data) // 2] if site.cuts else data)

    def log_message(self, *_):
        pass


class Site(HTTPServer):
    """A loopback server that stands in for the home of a data set."""

    cuts, tells_length = False, True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.requests = {}, []
        self.thread = threading.Thread(target=self.serve_forever, args=[0.01])
        self.thread.start()

    def offer(self, name, data):
        self.files[name] = data
        url = f"http://127.0.0.1:{self.server_port}/{name}"
        return Download(url, sha256(data).hexdigest(), len(data))

    def stand_in_for(self, dataset, *contents):
        """Serve `contents` under the real files' names, and point the data set here."""
        names = [each.filename for each in DEFINITIONS[dataset].downloads]
        downloads = tuple(self.offer(*pair) for pair in zip(names, contents, strict=True))
        DEFINITIONS[dataset] = replace(DEFINITIONS[dataset], downloads=downloads)

    def stop(self):
        self.shutdown()
        self.thread.join()
        self.server_close()


@pytest.fixture
def site():
    site = Site()
    yield site
    site.stop()
