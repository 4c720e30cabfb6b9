import csv
import json
import os
import pty
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

from streams.alerts import Alert
from streams.cli.files import SAMPLE
from tests.support.broker import free_port
from tests.support.cluster import UCD, environment, ucd, write_events
from tests.support.traffic import INSULTS, SMALL_TALK, conversations, in_slang, said

BULLYING = {"bullying-recital", "bullying-disguised", "bullying-spanish"}


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def on_terminal(*arguments):
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [*UCD, *map(str, arguments)], stdout=theirs, stderr=subprocess.PIPE, env=environment()
    )
    os.close(theirs)
    problems = process.communicate()[1]
    with os.fdopen(ours, "rb", buffering=0) as screen:
        return (screen.read(1 << 16) + problems).decode()


def test_the_demo_finds_the_bullying_threads_and_the_campaign():
    alerts = lines(ucd("demo").stdout)
    *incidents, campaign = alerts
    assert {alert["session_id"] for alert in incidents} == BULLYING
    assert (campaign["kind"], campaign["aggressors"]) == ("campaign", ["rook"])
    assert all(tuple(alert) == Alert.__struct_fields__ for alert in alerts)


def test_help_loads_nothing_heavy():
    heavy = {"torch", "numpy", "faust", "kafka", "pydantic", "rich"}
    code = f"import sys, streams.cli; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_bad_line_is_reported_and_the_rest_are_scored(tmp_path):
    result = ucd(
        "scan",
        "-",
        "--scores",
        tmp_path / "s.csv",
        stdin='oops\n{"type":"comment"}\n' + SAMPLE.read_text(),
    )
    assert result.returncode == 0
    assert [
        "line 1: JSON is malformed" in result.stderr,
        "line 2: Object missing" in result.stderr,
    ] == [True, True]
    rows = list(csv.DictReader((tmp_path / "s.csv").open()))
    assert len(rows) == 12
    assert {
        row["session_id"] for row in rows if float(row["peak"]) >= float(row["final"]) >= 0.5
    } == BULLYING


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["scan", __file__], "none of the input"),
        (["scan", "absent.jsonl"], "cannot read absent.jsonl"),
        (["scan", SAMPLE, "--scores", SAMPLE], "also an input"),
    ],
)
def test_an_error_is_one_line(arguments, message):
    result = ucd(*arguments)
    assert result.returncode == 1
    assert message in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.stderr


def test_a_command_with_no_broker_says_so():
    """All at once, as each spends its time waiting."""
    commands = "status", "rollback", "erase u", "dead-letters"
    with ThreadPoolExecutor(len(commands)) as pool:
        results = pool.map(lambda c: ucd(*c.split(), broker=f"127.0.0.1:{free_port()}"), commands)
    for result in results:
        assert (result.returncode, result.stderr.count("\n")) == (1, 1), result.args
        assert result.stderr.startswith("ucd: no broker at")


def test_users_text_stays_text_on_a_terminal_and_in_scores(tmp_path):
    events = said(
        "=cmd()\x1b[2J",
        [f"{text} \x1b]0;owned\x07\x9b31m" for text in INSULTS[:2]],
        users=["\x1b[31mx"],
    )
    screen = on_terminal(
        "scan", write_events(tmp_path / "e.jsonl", events), "--scores", tmp_path / "s.csv"
    )
    assert "RAISED" in screen
    assert r"\x1b]0;owned" in screen
    assert not any(escape in screen for escape in ("\x1b[2J", "\x1b]", "\x9b", "\x1b[31mx"))
    assert (tmp_path / "s.csv").read_text().splitlines()[1].startswith(r"'=cmd()\x1b[2J,")


@pytest.mark.parametrize("ending", ["interrupt", "closed pipe"])
def test_an_endless_pipe_emits_as_it_goes_and_ends_cleanly(ending):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    # A test run in the background would pass on its deafness to Ctrl-C.
    pipes["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen([*UCD, "scan", "-"], bufsize=0, env=environment(), **pipes) as process:
        process.stdin.write(msgspec.json.Encoder().encode_lines(said("a", INSULTS)))
        assert json.loads(process.stdout.readline())["status"] == "raised"
        if ending == "interrupt":
            process.send_signal(signal.SIGINT)
        else:
            process.stdout.close()
            process.stdin.write(msgspec.json.Encoder().encode_lines(said("b", INSULTS)))
        assert process.wait(30) == (130 if ending == "interrupt" else 0)
        assert process.stderr.read().strip() == b""


@pytest.mark.parametrize("method", ["ucd", "paper"])
def test_fit_then_evaluate(tmp_path, method):
    events = conversations(20, hostile=1, name="bad") + conversations(
        20, seed=1, hostile=0, name="good"
    )
    path, labels = write_events(tmp_path / "e.jsonl", events), tmp_path / "labels.csv"
    labels.write_text("session_id,label\n" + "".join(f"bad{n},1\ngood{n},0\n" for n in range(20)))
    fitted = ucd(
        "fit",
        path,
        "--out",
        tmp_path / "m",
        "--method",
        method,
    )
    assert f"wrote {method}-" in fitted.stderr
    (found,) = lines(ucd("evaluate", path, "--labels", labels, "--model", tmp_path / "m").stdout)
    assert (found["sessions"], found["positive"]) == (40, 20)
    assert found["auroc"] > (0.95 if method == "ucd" else 0)


def test_drift_prints_a_line_for_each_refit(tmp_path):
    events = conversations(300) + in_slang(
        conversations(200, seed=1, name="t", start=1_750_020_000)
    )
    (drift,) = lines(ucd("drift", write_events(tmp_path / "e.jsonl", events), reader="off").stdout)
    assert drift["ts"] > 1_750_020_000
    assert drift["signal"] == "unfamiliar"


def test_explain_says_why_not(tmp_path):
    path = write_events(tmp_path / "e.jsonl", said("s", [*SMALL_TALK, INSULTS[0]]))
    (account,) = lines(ucd("explain", "s", path, "--json").stdout)
    assert (account["alerted"], account["reason"][:8]) == (False, "No alert")
    assert [step["weight"] > 0.5 for step in account["comments"]] == [False] * 5 + [True]
    assert [step["read"] for step in account["comments"]] == [False] * 5 + [True]
    assert account["comments"][-1]["categories"] == ["insult"]


def test_only_its_owner_can_read_what_a_scan_writes(tmp_path):
    outputs = tmp_path / "report.html", tmp_path / "scores.csv"
    outputs[0].write_text("an earlier report")
    outputs[0].chmod(0o644)
    assert ucd("scan", SAMPLE, "--report", outputs[0], "--scores", outputs[1]).returncode == 0
    assert {path: path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == dict.fromkeys(
        outputs, 0o600
    )
