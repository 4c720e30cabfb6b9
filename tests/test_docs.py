import re
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

from streams.alerts import Alert
from streams.cli import app
from tests.support.broker import ROOT, wait_for
from tests.support.cluster import environment, ucd
from tests.support.compare import assert_same_alerts
from tests.support.receiver import Receiver

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def run_example(page, **settings):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)
    return subprocess.run([sys.executable, "-c", code], env=environment(**settings)).returncode


def test_the_api_example_runs():
    assert run_example("api.md") == 0


def test_the_tuning_pages_commands_and_the_producer_example_run(
    cluster_with, tmp_path, monkeypatch
):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tuning.md").read_text(), re.S)
    (tmp_path / "streams").symlink_to(ROOT / "streams")
    with Receiver().running() as server, cluster_with(forward_url=server.url).start() as cluster:
        env, said = environment(**cluster.chosen), ""
        for block in blocks:
            if "ucd forward" in block:
                script = block.replace("ucd forward", "exec ucd forward")
                forwarder = cluster.start_worker(["bash", "-ec", script])
                wait_for(lambda: len(server.taken) == len(cluster.alerts()), what="the webhook")
                forwarder.terminate()
            else:
                said += subprocess.check_output(
                    ["bash", "-ec", block], env=env, cwd=tmp_path, text=True
                )
                cluster.drain()
        for sign in (
            "Aggressors: tasha",
            "precision   50% of 2",
            "set threshold = ",
            "1 workers now",
        ):
            assert sign in said
        assert re.search(r"0.5 +4 .* 50% of 2 .* current", said)

        assert run_example("events.md", **cluster.chosen) == 0
        wait_for(lambda: any(a.aggressors == ["troll"] for a in cluster.alerts()), what="an alert")


def test_the_readmes_alert_is_a_real_one(monkeypatch):
    monkeypatch.setenv("ATEN_CPU_CAPABILITY", "default")  # so in float32, alike on every CPU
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
