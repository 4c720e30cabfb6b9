import re
import subprocess
import sys

import msgspec
import pytest

from streams.alerts import Alert
from streams.cli import app
from tests.support.broker import ROOT, wait_for
from tests.support.cluster import environment, ucd
from tests.support.compare import assert_same_alerts

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def run_example(page, **settings):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)
    return subprocess.run([sys.executable, "-c", code], env=environment(**settings)).returncode


def test_the_api_example_runs():
    assert run_example("api.md") == 0


def test_the_producer_example_gets_its_alert(cluster_with):
    with cluster_with().start() as cluster:
        assert run_example("events.md", **cluster.chosen) == 0
        assert wait_for(cluster.alerts, what="an alert")[0].aggressors == ["troll"]


def test_the_readmes_alert_is_a_real_one():
    (shown,) = re.findall(r"```json\n(.*?)```", PAGES[0].read_text(), re.S)
    real = msgspec.json.decode(ucd("demo").stdout.splitlines()[0], type=Alert)
    assert_same_alerts([msgspec.json.decode(shown, type=Alert)], [real])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_commands_exist(page):
    text = page.read_text()
    links = re.findall(r"\]\((?!http|#)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
    commands = {each.callback.__name__.replace("_", "-") for each in app.registered_commands}
    assert (
        set(re.findall(r"(?:`|^|bin/)ucd ([a-z][a-z-]+)(?=`| [-A-Za-z.]+`| +#|$)", text, re.M))
        <= commands
    )
