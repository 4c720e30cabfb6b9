import hashlib

import numpy as np

from ucd_core.cache import FILE, cached, empty_cache


def test_emptying_leaves_no_hash_behind_and_does_not_break_a_fit_under_way(tmp_path):
    def rate(texts):
        return np.array([[len(text)] for text in texts], np.float32)

    def rate_amid_an_erasure(texts):
        empty_cache(tmp_path)
        return rate(texts)

    theirs = hashlib.sha256(b"model\0theirs").digest()[:16]
    cached(tmp_path, "model", ["theirs", "old"], rate)
    assert theirs in (tmp_path / FILE).read_bytes()
    assert cached(tmp_path, "model", ["old", "newer"], rate_amid_an_erasure).tolist() == [[3], [5]]
    assert [theirs in path.read_bytes() for path in tmp_path.iterdir()] == [False]
