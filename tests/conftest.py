import os

import pytest
import torch
from hypothesis import HealthCheck, settings

from streams.detect.alerting.policy import Policy
from streams.refit.fitting import fit_model
from streams.refit.reservoir import sample_of
from tests.support.broker import Broker
from tests.support.cluster import Cluster
from tests.support.teacher import tiny_teacher
from tests.support.traffic import conversations, follows
from ucd_core.bundle import Bundle, load_model
from ucd_core.config import Config
from ucd_core.teacher import Teacher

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
def teacher_settings(tmp_path_factory):
    return tiny_teacher(tmp_path_factory.mktemp("teacher"))


@pytest.fixture(scope="session")
def teacher(teacher_settings, tmp_path_factory):
    return Teacher(tmp_path_factory.mktemp("cache"), *teacher_settings.values())


@pytest.fixture(scope="session")
def fit(starter, teacher):
    def fit(events, seed=0, **config):
        return fit_model(*sample_of(starter, Policy(), [events]), Config(**config), teacher, seed)

    return fit


@pytest.fixture(scope="session")
def fitted_folder(fit, tmp_path_factory):
    """The default method, fitted with follows and likes."""
    folder = tmp_path_factory.mktemp("fitted")
    Bundle.of(fit(follows(1500) + conversations(120))).write(folder)
    return folder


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
