"""The model and the reader that ship in the package. `python -m ucd_core.starter` rebuilds them."""

from pathlib import Path

STARTER = Path(__file__).parent / "model"
READER = Path(__file__).parent / "reader"
