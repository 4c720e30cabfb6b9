import json
import os
import re
import shutil
import subprocess
import urllib.request

import pytest
import yaml

from streams.cli.files import SAMPLE
from streams.settings import Settings
from tests.support.broker import ROOT, free_port, wait_for

RULES = ROOT / "deploy/prometheus/rules.yml"


def test_compose_publishes_ports_on_loopback_alone_and_sets_real_settings():
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"].values()
    assert {port.split(":")[0] for service in services for port in service.get("ports", ())} == {
        "127.0.0.1"
    }
    for service in services:
        ours = {
            k[4:].lower(): v
            for k, v in service.get("environment", {}).items()
            if k.startswith("UCD_")
        }
        assert Settings(**ours).broker


def test_prometheus_loads_the_rules_and_scrapes_every_metric_that_they_use(cluster_with, tmp_path):
    if not shutil.which("prometheus"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Prometheus on the PATH")
    ours, theirs = free_port(), free_port()
    job = {
        "job_name": "ucd",
        "scrape_interval": "1s",
        "static_configs": [{"targets": [f"127.0.0.1:{ours}"]}],
    }
    (tmp_path / "p.yml").write_text(
        yaml.dump({"rule_files": [str(RULES)], "scrape_configs": [job]})
    )
    flags = [
        f"--config.file={tmp_path}/p.yml",
        f"--storage.tsdb.path={tmp_path}/tsdb",
        f"--web.listen-address=127.0.0.1:{theirs}",
    ]

    def ask(path):
        try:
            return json.load(urllib.request.urlopen(f"http://127.0.0.1:{theirs}/api/v1/{path}"))[
                "data"
            ]
        except OSError:
            return []

    used = set(re.findall(r"ucd_\w+", RULES.read_text()))
    with (
        cluster_with(metrics_port=ours) as cluster,
        subprocess.Popen(["prometheus", *flags], stderr=subprocess.DEVNULL) as server,
    ):
        try:
            cluster.start().ucd("publish", SAMPLE)
            wait_for(lambda: used <= set(ask("label/__name__/values")), what="a scrape")
            assert len(ask("rules")["groups"][0]["rules"]) == 6
        finally:
            server.terminate()
