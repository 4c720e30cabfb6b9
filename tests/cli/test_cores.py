import signal
import subprocess

import msgspec
import psutil
import pytest

from streams.alerts import Alert
from tests.support.broker import wait_for
from tests.support.cluster import UCD, environment, ucd, write_events
from tests.support.compare import assert_same_alerts
from tests.support.traffic import conversations

EVENTS = conversations(80, hostile=0.1)


def test_a_scan_on_several_cores_gives_the_alerts_of_one(tmp_path):
    path = write_events(tmp_path / "events.jsonl", EVENTS)
    one, three = (
        msgspec.json.Decoder(Alert).decode_lines(ucd("scan", path, cores=cores).stdout)
        for cores in (1, 3)
    )
    assert len(one) > 5
    assert_same_alerts(three, one)


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_pipe_is_not_held_back_and_no_process_outlives_the_scan(tmp_path, ending):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    pipes["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # `&` ignores it
    command, env = (
        [*UCD, "scan", write_events(tmp_path / "e.jsonl", EVENTS), "-"],
        environment(cores=2),
    )
    with subprocess.Popen(command, env=env, **pipes) as scan:
        assert b"raised" in scan.stdout.readline()
        children = psutil.Process(scan.pid).children()
        assert len(children) == 2
        for each in [scan, *children] if ending == signal.SIGINT else [scan]:
            each.send_signal(ending)
        scan.stdout.read()  # it ends only when every process has let go of it
        assert b"Traceback" not in scan.stderr.read()
    wait_for(lambda: not any(_is_alive(each) for each in children), 10)


def _is_alive(process):
    return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
