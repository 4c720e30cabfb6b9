"""The fault suite: break a cluster under load, then compare it with the pipeline alone."""

import random
import shutil
import signal
import threading
import time
from collections import Counter
from dataclasses import dataclass, field

import psutil

from streams.bus.admin.erase import erase
from streams.bus.control import tables
from streams.bus.control.log import open_control
from streams.detect.alerting.policy import Policy
from streams.detect.people.campaigns import Judge
from streams.detect.people.table import Arrival, People
from streams.detect.pipeline import Pipeline
from tests.support import attacks
from tests.support.broker import wait_for
from tests.support.cluster import faulty_worker, transact
from tests.support.compare import in_threads, state_of, targets_of_campaigns
from tests.support.traffic import INSULTS, START, conversations, said
from ucd_core.bundle import load_model
from ucd_core.errors import UcdError

FAULTS = (
    "kill", "kill_and_wipe", "join", "terminate", "pause", "restart_broker", "stall_broker",
    "failed_send", "full_disk", "scorer_raises", "out_of_memory", "erase_and_kill",
)  # fmt: skip


def _is_stored(control, name):
    session = tables.find_session(control, name)
    return session and session.count == len(INSULTS)


def _sightings(people):
    found = {
        each.user_id: sorted((s.session_id, s.comment_id, s.user_id) for _, s in each.sightings())
        for each in people
    }
    return {user: rows for user, rows in found.items() if rows}


def _differing(ours, theirs):
    return sum(ours.get(name) != theirs.get(name) for name in ours | theirs)


@dataclass
class Outcome:
    faults: Counter = field(default_factory=Counter)
    events: int = 0
    expected: list = field(default_factory=list)
    found: list = field(default_factory=list)
    repeats: int = 0
    wrong_sessions: int = 0
    wrong_people: int = 0
    campaigns: int = 0
    wrong_campaigns: int = 0  # lost, invented or raised twice
    recoveries: list = field(default_factory=list)  # seconds from a kill to the next alert
    drains: list = field(default_factory=list)  # (seconds, exit status) after SIGTERM

    @property
    def lost(self):
        return len({a.alert_id for a in self.expected} - {a.alert_id for a in self.found})

    @property
    def invented(self):
        return len({a.alert_id for a in self.found} - {a.alert_id for a in self.expected})


class Saboteur:
    def __init__(self, cluster, seed=0, rate=250):
        self.cluster, self.rng, self.rate = cluster, random.Random(seed), rate
        self.switches = cluster.folder / "switches"
        self.switches.mkdir(exist_ok=True)
        self.outcome, self.sent, self.kills = Outcome(), [], []
        self.folders, self.erased = {}, []

    def start_worker(self, slot):
        command = faulty_worker(self.switches)
        self.folders[slot] = self.cluster.start_worker(
            command, data_dir=self.cluster.folder / f"slot{slot}"
        )

    def victim(self):
        return self.rng.choice(sorted(self.folders))

    def revive(self):
        """As a supervisor would."""
        for slot, worker in list(self.folders.items()):
            if worker.poll() is not None:
                self.start_worker(slot)

    def kill(self, wipe=False):
        slot = self.victim()
        self.folders[slot].kill()
        self.folders[slot].wait()
        self.kills += [time.time()] * (len(self.folders) == 1)
        if wipe:
            shutil.rmtree(self.cluster.folder / f"slot{slot}")

    def kill_and_wipe(self):
        self.kill(wipe=True)

    def join(self):
        if len(self.folders) == 3:
            self.terminate()
        self.start_worker(min({0, 1, 2} - self.folders.keys()))

    def terminate(self):
        slot, began = self.victim(), time.monotonic()
        self.folders[slot].terminate()
        status = self.folders[slot].wait(30)
        self.outcome.drains.append((time.monotonic() - began, status))
        if len(self.folders) > 1:
            del self.folders[slot]

    def _suspend(self, process, seconds):
        process.send_signal(signal.SIGSTOP)
        time.sleep(seconds)
        process.send_signal(signal.SIGCONT)

    def pause(self):
        self._suspend(self.folders[self.victim()], self.cluster.settings.session_timeout + 3)

    def stall_broker(self):
        self._suspend(self.cluster.broker.process, self.rng.uniform(2, 6))

    def restart_broker(self):
        self.cluster.broker.stop()
        self.cluster.broker.start()

    def _alerts_up_to(self, size):
        self.cluster.configure(self.cluster.names.alerts, max_message_bytes=size)

    def _until_one_exits(self):
        wait_for(lambda: len(self.cluster.running()) < len(self.folders), 40, "a worker to give up")

    def failed_send(self):
        self._alerts_up_to(100)
        if (self.switches / "no-barrier").exists():
            time.sleep(4)
        else:
            self._until_one_exits()
        self._alerts_up_to(1 << 20)

    def full_disk(self):
        """A limit of 0 on file size makes every write fail, as a full disk does."""
        psutil.Process(self.folders[self.victim()].pid).rlimit(psutil.RLIMIT_FSIZE, (0, 0))
        self._until_one_exits()

    def scorer_raises(self):
        (self.switches / "scorer-raises").touch()
        self._until_one_exits()
        (self.switches / "scorer-raises").unlink()

    def out_of_memory(self):
        (self.switches / "out-of-memory").touch()
        time.sleep(1.5)
        (self.switches / "out-of-memory").unlink()
        assert len(self.cluster.running()) == len(self.folders)

    def erase_and_kill(self):
        """A worker dies amid an erasure, and the erased events are then published again."""
        cluster, user = self.cluster, f"erased{len(self.erased)}"
        names = [f"{user}-{n}" for n in range(4)]
        insults = [f"@{user}s-victim {text}" for text in INSULTS]
        theirs = [e for name in names for e in said(name, insults, [user], self.sent[-1].ts)]
        cluster.publish(theirs)
        with open_control(cluster.settings) as control:
            wait_for(
                lambda: all(_is_stored(control, name) for name in names), what="their sessions"
            )
            self.erased.append(theirs)
            erase(control, user, wait=False)
            time.sleep(self.rng.uniform(0, 1))
            self.kill()
            self._settle()
            erase(control, user, wait=True)
        cluster.publish(theirs)

    def _load(self, stop):
        """In transactions, with attacks in aborted ones between them."""
        producer, topic = self.cluster.transactional_producer(), self.cluster.names.comments
        for wave in range(10_000):
            events = conversations(150, seed=wave, name=f"w{wave}-", start=START + 4500 * wave)
            for n in range(20):
                stalker, start = attacks.one_each(["stalker"] * 6), START + 4500 * wave + 150 * n
                events += attacks.posts(f"stalked{wave}-{n}", stalker, 200, calm=1, start=start)
            events.sort(key=lambda event: event.ts)
            for at in range(0, len(events), self.rate // 10):
                if stop.wait(0.1):
                    return
                batch = events[at : at + self.rate // 10]
                if at % self.rate == 0:
                    aborted = said(f"aborted{wave}-{at}", INSULTS, start=batch[0].ts)
                    transact(producer, topic, aborted, commit=False)
                transact(producer, topic, batch)
                self.sent += batch

    def _settle(self):
        def settled():
            self.revive()
            try:
                self.cluster.wait_ready(seconds=3)
            except (AssertionError, UcdError):
                return False
            return True

        wait_for(settled, 180, "the cluster to settle")

    def run(self, faults, log=lambda line: None):
        cluster, outcome, stop = self.cluster, self.outcome, threading.Event()
        cluster.create_topics()
        self.start_worker(0)
        load = threading.Thread(target=self._load, args=(stop,), daemon=True)
        load.start()
        try:
            for fault in faults:
                self._settle()
                time.sleep(self.rng.uniform(0.5, 1.5))
                log(f"{sum(outcome.faults.values()) + 1}: {fault}, {len(self.folders)} workers")
                getattr(self, fault)()
                outcome.faults[fault] += 1
            self._settle()
            assert load.is_alive(), "the load ended early"
        finally:
            stop.set()
        load.join()
        cluster.drain(180)

        self._compare()
        return outcome

    def _compare(self):
        cluster, outcome, oracle = self.cluster, self.outcome, Pipeline(load_model())
        alerts, events = cluster.alerts(), self.sent + [e for each in self.erased for e in each]
        outcome.events, outcome.found = len(self.sent), in_threads(alerts)
        outcome.expected, notices, _ = oracle.scorer.run(oracle.apply(events))
        with open_control(cluster.settings) as control:
            erasures = control.erasures
        changed = [s for s in oracle.sessions.values() if erasures.scrub(s, time.time())]
        assert len(changed) == 4 * len(self.erased)
        outcome.expected += oracle.scorer.run(oracle.review(changed))
        times = sorted(record.timestamp / 1000 for record in cluster.records(cluster.names.alerts))
        outcome.repeats = len(times) - len(alerts)
        outcome.recoveries = [
            next(t for t in times if t > at) - at for at in self.kills if times[-1] > at
        ]
        outcome.wrong_sessions = _differing(
            *(
                {n: state_of(s) for n, s in each.items()}
                for each in (cluster.sessions(), oracle.sessions)
            )
        )

        def targets(people, threshold):
            judge = Judge(Policy(threshold), oracle.graph, "")
            found = {target for target, _ in people.apply(notices, judge, Arrival())}
            people.erase(erasures, judge)
            return found

        # Which sightings have come by each moment differs, so those on the edge may go either way.
        sure, possible = targets(people := People(), 0.7), targets(People(), 0.3)
        sure -= {
            f"{theirs[0].user_id}s-victim" for theirs in self.erased
        }  # a race with the erasure
        found, raised = targets_of_campaigns(alerts), attacks.raised(alerts, "campaign")
        outcome.campaigns = len(found)
        outcome.wrong_campaigns = (
            len(sure - found) + len(found - possible) + len(raised) - len(found)
        )
        outcome.wrong_people = _differing(
            _sightings(cluster.people()), _sightings(people.loaded.values())
        )
