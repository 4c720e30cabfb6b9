import shutil

import numpy as np
import pytest
import torch

from streams.detect.alerting.evidence import categories_of
from streams.detect.pipeline import Pipeline
from tests.support.lines import KINDS, judged_lines
from tests.support.traffic import INSULTS, SMALL_TALK, said
from ucd_core.bundle import load_model
from ucd_core.cues import Cue
from ucd_core.errors import UcdError
from ucd_core.reader import WEIGHTS, load_reader
from ucd_core.seeds import generate, is_held_out
from ucd_core.starter import READER
from ucd_core.training import rehearsal

FOREIGN = [KINDS["quiet"][language][0] for language in ("russian", "arabic", "turkish", "chinese")]


def test_the_setting_chooses_what_is_read(starter):
    texts = [*SMALL_TALK, *INSULTS, *FOREIGN]
    assert starter.encode(texts).read.tolist() == [text not in SMALL_TALK for text in texts]
    assert load_model(reading="always").encode(texts).read.all()
    assert not load_model(reading="off").encode(texts).read.any()


def test_what_is_read_and_what_it_says_do_not_depend_on_the_batch(starter):
    texts = [*judged_lines()[::9], "", "The bus is at nine. " * 40 + INSULTS[0]]
    together = starter.encode(texts)
    alone = [starter.encode([text]) for text in texts]
    assert together.read.tolist() == [each.read[0] for each in alone]
    assert 0.2 < together.read.mean() < 0.9
    np.testing.assert_allclose(together.cues, np.vstack([each.cues for each in alone]), atol=2e-5)


@pytest.mark.parametrize("category", KINDS["categories"])
def test_each_category_is_told(starter, category):
    pipeline = Pipeline(starter)
    pipeline.process(said("s", KINDS["categories"][category]))
    assert all(category in categories_of(entry) for entry in pipeline.sessions["s"].window)


@pytest.mark.parametrize("cue", KINDS["cues"])
def test_each_cue_parts_a_comment_from_its_twin(starter, cue):
    has, lacks = starter.encode(KINDS["cues"][cue]).cues[:, Cue[cue.upper()]]
    assert has > 0.5 > lacks


def test_a_damaged_reader_is_refused(tmp_path):
    folder = shutil.copytree(READER, tmp_path / "reader")
    with (folder / WEIGHTS).open("ab") as weights:
        weights.write(b" ")
    with pytest.raises(UcdError, match="checksum"):
        load_reader(torch.device("cpu"), folder)


def test_no_line_that_judges_a_model_is_taught_to_one():
    assert [line for line in judged_lines() if not is_held_out(line)] == []
    taught = [*(each.text for each in generate(20_000, 0)), *rehearsal.written(10**6, 0)]
    assert not {*map(str.lower, taught)} & {*map(str.lower, judged_lines())}
