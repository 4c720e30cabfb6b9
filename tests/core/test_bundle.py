import json

import pytest
import torch

from ucd_core.bundle import Bundle, load_model
from ucd_core.errors import UcdError
from ucd_core.starter import READER, STARTER


def test_a_model_survives_a_round_trip(fitted_folder):
    bundle = Bundle.read(fitted_folder)
    assert Bundle.of(bundle.open(torch.device("cpu"))) == bundle


def test_the_starter_is_at_most_10_mb_and_80_with_the_reader():
    sizes = [sum(file.stat().st_size for file in folder.iterdir()) for folder in (STARTER, READER)]
    assert (sizes[0] <= 10_000_000, sum(sizes) < 80_000_000) == (True, True)


def test_damage_and_newer_formats_are_refused_by_name(tmp_path):
    manifest, weights = Bundle.read(STARTER)
    fields = json.loads(manifest)
    cases = {
        "checksum": Bundle(manifest, weights[:-1] + bytes([weights[-1] ^ 1])),
        "match": Bundle(
            json.dumps(fields | {"config": fields["config"] | {"tau": 0.1}}).encode(), weights
        ),
        "damaged": Bundle(manifest[:40], weights),
        "format 99": Bundle(b'{"format": 99}', weights),
    }
    for message, bundle in cases.items():
        with pytest.raises(UcdError, match=message):
            bundle.verified()
    with pytest.raises(UcdError, match="not a model"):
        load_model(tmp_path)
