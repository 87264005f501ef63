"""The embedded dialog in Firefox, which Playwright cannot drive unless it is its own build."""

import shutil

import pytest
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from striver.core.documents import Document
from tests.support import add_documents, make_site, serving

IN_DIALOG = """
    const roots = [...document.querySelectorAll("*")].map((each) => each.shadowRoot);
    const root = roots.find((each) => each?.querySelector("dialog[open]"));
    return root ? [...root.querySelectorAll(arguments[0])] : [];
"""


@pytest.fixture(scope="module")
def firefox(needs):
    options = webdriver.FirefoxOptions()
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    options.binary_location = needs("Firefox", program)
    options.add_argument("-headless")
    options.set_preference("network.proxy.type", 0)
    options.set_preference("network.dns.disabled", True)  # It must not reach past this machine.
    service = webdriver.FirefoxService(needs("geckodriver", shutil.which("geckodriver")))
    with webdriver.Firefox(options, service) as driver:
        yield driver


@pytest.fixture(scope="module")
def site(tmp_path_factory, own_pages):
    with make_site(tmp_path_factory.mktemp("site"), f'origins = ["{own_pages[1]}"]') as site:
        add_documents(site, [Document("t", "Tapir <b>care</b>", "Leaves.", "/tapir.html")], "zoo")
        yield site


@pytest.fixture(scope="module")
def embedding_page(site, own_pages):
    """The address of a page that has the script in its head, under a strict policy."""
    folder, origin = own_pages
    with serving(site.folder) as server:
        policy = f"default-src 'none'; script-src {server.url}; connect-src {server.url}"
        (folder / "tapir.html").write_text("<title>Tapir</title>")
        (folder / "start.html").write_text(
            f'<!doctype html><meta http-equiv="Content-Security-Policy" content="{policy}">'
            f'<script src="{server.url}/static/embed.js"></script><body><a href=#a>Home</a>'
        )
        yield f"{origin}/start.html"


def until(firefox, condition):
    wait = WebDriverWait(firefox, 30, 0.05, [StaleElementReferenceException])
    return wait.until(lambda _: condition())


def shown(firefox, selector):
    return [each.text for each in firefox.execute_script(IN_DIALOG, selector)]


def press(firefox, *keys):
    ActionChains(firefox).send_keys(*keys).perform()


def search(firefox, text):
    press(firefox, text)
    until(
        firefox, lambda: shown(firefox, ".striver-best") and not shown(firefox, ".striver-loading")
    )


def test_a_result_opens_on_the_embedding_host_and_its_click_is_logged(
    firefox, embedding_page, site
):
    firefox.get(embedding_page)
    search(firefox, "/tapi")
    assert shown(firefox, ".striver-title") == ["Tapir <b>care</b>"]
    (frame,) = firefox.execute_script(IN_DIALOG, ".frame")
    assert frame.value_of_css_property("background-color") == "rgb(255, 255, 255)"
    press(firefox, Keys.ENTER)
    until(firefox, lambda: firefox.title == "Tapir")
    assert firefox.current_url == embedding_page.replace("start", "tapir")
    _, newest = list(site.store.log.stream("real"))[-1]
    assert (newest.query, [click.rank for click in newest.clicks]) == ("tapi", [1])


def test_the_shortcut_opens_it_and_escape_gives_the_focus_back(firefox, embedding_page):
    firefox.get(embedding_page)
    press(firefox, Keys.TAB)
    ActionChains(firefox).key_down(Keys.CONTROL).send_keys("k").key_up(Keys.CONTROL).perform()
    search(firefox, "firewoll")
    assert len(shown(firefox, ".striver-best")) == 10
    assert "Showing results for firewall" in shown(firefox, "dialog")[0]
    press(firefox, Keys.ARROW_DOWN)
    assert shown(firefox, "[aria-selected=true]") == shown(firefox, ".striver-best")[1:2]
    press(firefox, Keys.ESCAPE)
    until(firefox, lambda: not shown(firefox, "dialog"))
    assert firefox.switch_to.active_element.text == "Home"
