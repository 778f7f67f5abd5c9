import importlib
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

import sylkdsl
from sylkdsl.cli import sylk as sylk_command

ROOT = Path(__file__).parents[1]
CASES = ROOT / "tests/cases"
RELEASE = ROOT / "tests/releases/c56eaaa"

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("SYLK_EXAMPLES", 60)),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


def unavailable(reason):
    """Users skip what they lack. CI must have everything."""
    (pytest.fail if os.environ.get("SYLK_REQUIRE_PEERS") else pytest.skip)(reason)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["SYLK_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        unavailable("needs the speech data in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def peer():
    def module(name):
        try:
            return importlib.import_module(name)
        except ImportError:
            unavailable(f"needs {name}: pip install '.[peers]'")

    return module


@pytest.fixture(scope="session")
def peer_job():
    """Runs a function of helpers/peer_jobs.py under the peers' own Python."""
    python = ROOT / ".peers/python/bin/python"
    if not python.exists():
        unavailable("needs Parselmouth and nnmnkwii: make peers")

    def run(job, *arguments):
        command = [python, "-I", ROOT / "tests/helpers/peer_jobs.py", job]
        sent = json.dumps(arguments, default=str)
        return json.loads(subprocess.check_output(command, input=sent, text=True))

    return run


@pytest.fixture(scope="session")
def program():
    def path(name):
        folders = os.pathsep.join([str(ROOT / ".peers/kaldi/bin"), os.environ["PATH"]])
        return shutil.which(name, path=folders) or unavailable(f"needs `{name}` on PATH")

    return path


@pytest.fixture(scope="session")
def browser(peer, program):
    with peer("playwright.sync_api").sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        yield playwright.chromium.launch(executable_path=program("chromium"), args=quiet)


@pytest.fixture
def page(browser):
    """A browser tab. A script error, a dialog or a request to another host fails the test."""
    tab, faults = browser.new_page(), []
    own = ("file:", "data:", "blob:", "http://127.0.0.1:")
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    tab.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    yield tab
    tab.close()
    assert faults == []


@pytest.fixture(scope="session")
def english():
    return sylkdsl.load("english")


@pytest.fixture
def sylk(tmp_path, monkeypatch):
    """Runs the command in an empty folder. A traceback fails the test."""
    monkeypatch.chdir(tmp_path)

    def run(*words, status=0, stdin=None):
        result = CliRunner().invoke(sylk_command, [*map(str, words)], stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run
