import json
import re
import shutil
import subprocess
import urllib.request

import pytest
import yaml

from streams.bus.forward.metrics import REGISTRY
from streams.cli.files import SAMPLE
from streams.settings import Settings
from tests.support.broker import ROOT, free_port, need, wait_for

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
        assert ours.keys() <= Settings.model_fields.keys()
        assert Settings(**{name: value for name, value in ours.items() if value}).broker


def test_prometheus_loads_the_rules_and_scrapes_every_metric_that_they_use(cluster_with, tmp_path):
    need(shutil.which("prometheus"), "Prometheus on the PATH")
    ours, theirs = free_port(), free_port()
    job = {
        "job_name": "any",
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
    used -= {sample.name for metric in REGISTRY.collect() for sample in metric.samples}
    with (
        cluster_with(metrics_port=ours) as cluster,
        subprocess.Popen(["prometheus", *flags], stderr=subprocess.DEVNULL) as server,
    ):
        try:
            cluster.start().ucd("publish", SAMPLE)
            wait_for(lambda: used <= set(ask("label/__name__/values")), what="a scrape")
            assert len(ask("rules")["groups"][0]["rules"]) == 10
        finally:
            server.terminate()


@pytest.mark.parametrize(
    ("series", "firing"),
    [
        ({"ucd_ready": "1x60", "ucd_lost_records_total": "0x60"}, []),
        ({"ucd_ready": "1x10"}, ["UcdNoWorker"]),
        ({"ucd_ready": "0x60"}, ["UcdWorkerNotReady"]),
        ({"ucd_ready": "0 0 stale " * 20 + "0"}, ["UcdWorkerNotReady"]),
        ({"ucd_ready": "1x55 0x4"}, []),
        ({"ucd_ready": "1x60", "ucd_lost_records_total": "0x30 7x29"}, ["UcdRecordsLost"]),
        ({"ucd_ready": "1x60", "ucd_lost_records_total": "_x30 7x30"}, ["UcdRecordsLost"]),
        (
            {"ucd_ready": "1x60", "ucd_forward_lag": "5x60", "ucd_forward_alerts_total": "9x60"},
            ["UcdForwardStuck"],
        ),
        (
            {"ucd_ready": "1x60", "ucd_forward_lag": "5x60", "ucd_forward_alerts_total": "0+9x60"},
            [],
        ),
    ],
    ids=[
        "well",
        "gone",
        "never ready",
        "restarting",
        "rebalancing",
        "loss",
        "loss at the start",
        "stuck",
        "busy",
    ],
)
def test_the_rules_fire_under_any_job_name(tmp_path, series, firing):
    need(shutil.which("promtool"), "promtool on the PATH")
    case = {
        "input_series": [
            {"series": name + '{job="kubernetes-pods"}', "values": values}
            for name, values in series.items()
        ],
        "interval": "1m",
        "promql_expr_test": [
            {
                "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
                "eval_time": "1h",
                "exp_samples": [{"labels": f'{{alertname="{n}"}}', "value": 1} for n in firing],
            }
        ],
    }
    (tmp_path / "t.yml").write_text(yaml.dump({"rule_files": [str(RULES)], "tests": [case]}))
    subprocess.run(["promtool", "test", "rules", tmp_path / "t.yml"], check=True)
