"""The model that ships in the package. `python -m ucd_core.starter` rebuilds it."""

from pathlib import Path

STARTER = Path(__file__).parent / "model"
