"""The atlas, and the page that follows a spec, in a real browser."""

from http.client import HTTPConnection
from pathlib import Path
from threading import Thread
from xml.etree import ElementTree

import pytest

import sylkdsl
from sylkdsl.authoring.atlas import AtlasInputs
from sylkdsl.editor.watch import WatchSession, make_server
from tests.conftest import ROOT

HOSTILE = "</script><script>alert(1)</script>"
SPEC = f"""phone p t a "{HOSTILE}"
class C = any - /a/
unit syllable = onset? peak
constituent onset = C
constituent peak = /a/
refine onset by kind {{ lips = /p/, other = else }}
refine onset by member
test kind at onset by kind
"""


def test_the_atlas_of_english(sylk, page):
    Path("a.dict").write_text("spray S P R EY1\nstay S T EY1\n")
    sylk("atlas", "english", "--data", "a.dict", "--model", "english", "--figures", "svg")
    page.goto(Path("atlas.html").resolve().as_uri())
    page.get_by_role("button", name="plosive", exact=True).first.click()
    detail = page.inner_text("#detail")
    for fact in (
        "2 (100.0%)",
        "spray",
        "onset.plosive.burst",
        "networks.sylk:",
        "plosive   = ...",
        "t → d",
    ):
        assert " ".join(fact.split()) in " ".join(detail.split())
    burst = page.locator(".way", has_text="by burst").last
    assert burst.is_visible()
    page.locator(".branch > summary", has_text="present").first.click(position={"x": 3, "y": 10})
    assert not burst.is_visible()
    page.fill("#class-search", "ɝ")
    assert page.locator("#class-table tr:visible th").all_inner_texts() == ["V", "rhotics"]
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    figures = {
        path.name: "".join(ElementTree.parse(path).getroot().itertext())
        for path in Path("svg").glob("*.svg")
    }
    assert "p  b" in figures["chart-consonants.svg"]
    assert {
        "chart-vowels.svg",
        "tree-constituents.svg",
        "network-coda.svg",
        "grid-peak_coda.svg",
    } < figures.keys()


@pytest.fixture
def served(tmp_path):
    spec = tmp_path / "a.sylk"
    spec.write_text(SPEC)
    with make_server(WatchSession(spec, AtlasInputs()), 0) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield spec, server.server_port
        server.shutdown()


def test_the_page_follows_each_save_and_asks_the_engine(served, page, peer):
    spec, port = served
    expect = peer("playwright.sync_api").expect
    page.goto(f"http://127.0.0.1:{port}/")
    page.fill("#show", "C - {p t}")
    expect(page.locator("output").first).to_contain_text(HOSTILE)
    page.fill("#syllabify", "p a t a")
    expect(page.locator("output").last).to_have_text("p a . t a")
    page.select_option("#test", "kind")
    expect(page.locator("#mass-onset")).to_contain_text("other0.750")
    page.locator("#sliders input").first.press("End")
    expect(page.locator("#mass-onset")).to_contain_text("lips0.500")

    spec.write_text(SPEC.replace("= C\n", "= K\n"))
    expect(page.locator("pre").first).to_contain_text("constituent onset = K")
    expect(page.locator("#stale")).to_be_visible()
    expect(page.locator("output").last).to_have_text("p a . t a")
    spec.write_text(SPEC.replace("= C\n", "= C - /t/\n"))
    expect(page.locator("output").last).to_contain_text("does not parse")
    assert page.locator("pre:not(.warning), #stale").count() == 0
    page.locator(".node", has_text="<script>").click()
    assert HOSTILE in page.inner_text("#detail")


@pytest.mark.parametrize(
    ("method", "path", "headers", "status"),
    [
        ("GET", "/", {}, 200),
        ("GET", "/a.sylk", {}, 404),
        ("GET", "/../a.sylk", {}, 404),
        ("GET", "/", {"Host": "example.test"}, 403),
        ("POST", "/show", {"Origin": "http://example.test"}, 403),
        ("POST", "/reason", {}, 400),
    ],
)
def test_only_its_own_page_is_answered(served, method, path, headers, status):
    connection = HTTPConnection("127.0.0.1", served[1])
    connection.request("GET", "/version")
    connection.getresponse().read()
    connection.request(method, path, '"C"' if method == "POST" else None, headers)
    assert connection.getresponse().status == status


def test_values_show_as_pictures_in_jupyter(english):
    result = sylkdsl.Reasoner(sylkdsl.load("abcd").network).reason({"ma1": {"A": 0.7, "CD": 0.3}})
    trees = sylkdsl.load_trees(ROOT / "tests/releases/small/trees-v1.zip")
    for value, text in (
        (english, "rhyme"),
        (result, "0.700"),
        (result.lattice, "CD"),
        (trees, "L: p?"),
    ):
        assert text in [*ElementTree.fromstring(value._repr_svg_()).itertext()]


def test_a_mistake_made_before_the_first_look_leaves_the_first_model(tmp_path):
    spec = tmp_path / "my.sylk"
    spec.write_text("phone p a\nclass lips = {p}")
    session = WatchSession(spec, AtlasInputs())
    spec.write_text("phone p a\nclass lips = {b}")
    session.refresh()
    assert "my.sylk:2:" in session.page
    assert session.answer("/show", "lips") == "1 member: /p/"
