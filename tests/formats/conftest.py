import json

import pytest


@pytest.fixture
def file(tmp_path):
    """Writes bytes, text or a JSON document, and returns its path."""

    def file(content, name="a.json"):
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return file
