import numpy as np
import pytest
import torch

from streams.detect.alerting.policy import Policy
from streams.detect.pipeline import Pipeline
from streams.refit.fitting import fit_model
from streams.refit.reservoir import sample_of
from tests.support.compare import assert_same_alerts
from tests.support.lines import judged_lines
from tests.support.traffic import INSULTS, conversations, follows
from ucd_core import devices
from ucd_core.bundle import load_model
from ucd_core.config import Config
from ucd_core.devices import pick_device
from ucd_core.errors import UcdError
from ucd_core.model import Model
from ucd_core.training.teacher import Teacher

EVENTS = follows(500) + conversations(40, seed=3)
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def test_no_tensor_is_made_on_the_default_device(fitted_folder):
    """With the model on the CPU and `meta` as the default, a forgotten `device=` shows."""
    expected, model = Pipeline(load_model(fitted_folder)).process(EVENTS), load_model(fitted_folder)
    with torch.device("meta"):
        found = Pipeline(model).process(EVENTS)
    assert expected
    assert found == expected


def test_running_out_of_memory_is_met_with_smaller_batches(starter, monkeypatch):
    expected, encode, score = Pipeline(starter).process(EVENTS), Model.encode, Model.score

    def at_most(work, size):
        def limited(model, batch):
            if size(batch) > 3:
                raise torch.OutOfMemoryError
            return work(model, batch)

        return limited

    monkeypatch.setattr(Model, "encode", at_most(encode, len))
    monkeypatch.setattr(Model, "score", at_most(score, lambda batch: len(batch.pooled)))
    assert_same_alerts(Pipeline(starter).process(EVENTS), expected)


def test_the_teacher_of_a_fit_retries_smaller_too(teacher, monkeypatch):
    expected, encode = teacher.rate(INSULTS), Model.encode

    def limited(model, texts):
        if len(texts) > 2:
            raise torch.OutOfMemoryError
        return encode(model, texts)

    monkeypatch.setattr(Model, "encode", limited)
    np.testing.assert_allclose(teacher.rate(INSULTS), expected, atol=2e-5)


def test_a_gpu_that_does_not_work_is_passed_over_by_auto_and_refused_by_name(monkeypatch, caplog):
    def broken(*shape, device):
        raise RuntimeError("CUDA error: no kernel image is available\nFor debugging, consider")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", broken)
    with caplog.at_level("WARNING"):
        assert [pick_device(name).type for name in ("auto", "cpu")] == ["cpu", "cpu"]
    assert caplog.messages == [
        "using the CPU, because the GPU does not work (CUDA error: no kernel image is available)"
    ]
    with pytest.raises(UcdError, match=r"no kernel image.*UCD_DEVICE=cpu"):
        pick_device("cuda")


def test_a_device_that_works_passes_the_trial():
    assert devices._fault_of(torch.device("cpu")) is None


@needs_gpu
def test_with_the_reader_off_cuda_gives_the_cpus_alerts(fitted_folder):
    cpu, cuda = (
        Pipeline(load_model(fitted_folder, torch.device(d), "off")).process(EVENTS)
        for d in ("cpu", "cuda")
    )
    assert_same_alerts(cuda, cpu)


@needs_gpu
def test_the_reader_on_cuda_is_within_its_tolerance_of_the_cpus():
    cpu, cuda = (
        load_model(device=torch.device(d), reading="always").encode(judged_lines()).cues
        for d in ("cpu", "cuda")
    )
    assert np.abs(cuda - cpu).mean() < 0.002
    assert np.abs(cuda - cpu).max() < 0.08


@needs_gpu
@pytest.mark.parametrize("method", ["ucd", "paper"])
def test_cuda_fits(starter, method):
    teacher = Teacher(device=torch.device("cuda"))
    pipeline = Pipeline(
        fit_model(*sample_of(starter, Policy(), [EVENTS]), Config(method=method), teacher)
    )
    pipeline.process(EVENTS)
    assert pipeline.model.network.device.type == "cuda"
    assert np.isfinite(
        [each.score for each in pipeline.inspect(list(pipeline.sessions.values()))]
    ).all()
