import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support import make_site


class Refusing(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(403)

    def log_message(self, *_):
        pass


@pytest.fixture
def site(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/w/api.php"
        settings = f'[engines.wiki]\nkind = "mediawiki"\nurl = "{url}"'
        with make_site(tmp_path / "site", settings) as site:
            yield site
        server.shutdown()


@pytest.mark.usefixtures("operate")
def test_an_engines_health_comes_from_searches_and_from_a_test_on_request(client, visit):
    def engine(**parameters):
        return " ".join(
            visit("/operator/sources", **parameters).css_first(".source").text().split()
        )

    assert engine() == "wiki not asked yet"
    client.get("/api/search?q=vpn&visitor=ann")
    assert engine().startswith("wiki failing It failed in 1 of its last 1 search, most recently")
    assert "Tested just now, problem:" in engine(test="true")
    assert visit("/operator/").css_first(".answer").text() == "Partly working"


@pytest.mark.usefixtures("operate")
def test_broken_settings_are_shown_and_break_no_page(site, visit):
    (site.folder / "striver.toml").write_text("nmae = 1")
    assert "nmae" in visit("/operator/sources").css_first(".notice").text()
    assert "Mend the settings" in visit("/operator/").css_first(".tasks").text()
