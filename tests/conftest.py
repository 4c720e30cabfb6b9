import fcntl
import os

import pytest
import torch
from hypothesis import HealthCheck, settings

from streams.detect.alerting.policy import Policy
from streams.refit.reservoir import sample_of
from tests.support.broker import Broker
from tests.support.cluster import Cluster
from tests.support.release import unpack_release
from tests.support.traffic import conversations, follows
from ucd_core.bundle import Bundle, load_model
from ucd_core.config import Config
from ucd_core.training.teacher import Teacher

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
for name in [name for name in os.environ if name.startswith("UCD_")]:
    del os.environ[name]
os.environ["OMP_NUM_THREADS"] = "1"  # the tests share the cores with each other and with workers
torch.set_num_threads(1)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "broker" in item.fixturenames or item.path.parent.name == "broker":
            item.add_marker(pytest.mark.broker)


@pytest.fixture(scope="session")
def starter():
    return load_model()


@pytest.fixture(scope="session")
def made_once(tmp_path_factory, worker_id):
    """Fills a folder that all of a run's processes share, unless one of them has."""
    base = tmp_path_factory.getbasetemp()
    shared = base if worker_id == "master" else base.parent

    def made_once(name, fill):
        with (shared / f"{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (shared / name).exists():
                fill(draft := tmp_path_factory.mktemp(name))
                draft.rename(shared / name)
        return shared / name

    return made_once


@pytest.fixture(scope="session")
def skimming():
    """The starter with the reader off, for tests of much traffic that are not about reading."""
    return load_model(reading="off")


@pytest.fixture(scope="session")
def teacher():
    return Teacher()


@pytest.fixture(scope="session")
def fit(skimming, teacher):
    from streams.refit.fitting import fit_model  # seconds to import, which few tests should pay

    def fit(events, seed=0, teacher=teacher, **config):
        return fit_model(*sample_of(skimming, Policy(), [events]), Config(**config), teacher, seed)

    return fit


@pytest.fixture(scope="session")
def release(made_once):
    """A folder in which `python -m streams.cli` is the last release."""
    return made_once("release", unpack_release)


@pytest.fixture(scope="session")
def fitted_folder(fit, made_once):
    """The default method, fitted with follows and likes."""
    events = follows(1500) + conversations(120)
    return made_once("fitted", lambda folder: Bundle.of(fit(events)).write(folder))


@pytest.fixture(scope="session")
def fitted(fitted_folder):
    return load_model(fitted_folder)


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    with Broker(
        tmp_path_factory.mktemp("kafka"), lambda _: "log.cleaner.backoff.ms=500"
    ) as running:
        yield running


@pytest.fixture
def cluster_with(broker, tmp_path):
    return lambda **settings: Cluster(broker, tmp_path, **settings)
