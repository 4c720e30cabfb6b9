"""A model on disk: `model.json` and `weights.safetensors`. Nothing is ever unpickled."""

import hashlib
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import safetensors.torch
import torch

from ucd_core.config import Config, Reading
from ucd_core.errors import UcdError
from ucd_core.model import Facts, Model
from ucd_core.nn.mixture import Mixture
from ucd_core.nn.network import Network
from ucd_core.starter import STARTER

FORMAT = 2
MANIFEST, WEIGHTS = "model.json", "weights.safetensors"
_HALVED = ("words.words.weight", "words.grams.weight", "users.buckets")


class _Header(msgspec.Struct):
    format: int


class Manifest(_Header):
    """What `model.json` holds."""

    version: str
    sha256: str  # of the weights, then the config and the facts
    config: Config
    facts: Facts


class Bundle(NamedTuple):
    """A model's two files, as bytes."""

    manifest: bytes
    weights: bytes

    @classmethod
    def of(cls, model: Model, name: str | None = None) -> "Bundle":
        """The version is the name, or else the method, followed by the start of the checksum."""
        tensors = {
            f"network.{key}": value.half() if key in _HALVED else value
            for key, value in model.network.state_dict().items()
        }
        tensors["fingerprints"] = torch.from_numpy(model.fingerprints.astype(np.uint32))
        tensors["familiar"] = torch.from_numpy(model.familiar)
        tensors["calibration"] = model.frozen.calibration
        for field, parts in zip(
            Mixture._fields, zip(*model.frozen.mixtures, strict=True), strict=True
        ):
            tensors[f"mixtures.{field}"] = torch.stack(parts)
        weights = safetensors.torch.save({k: v.cpu().contiguous() for k, v in tensors.items()})
        described = msgspec.to_builtins([model.config, model.facts])
        checksum = _checksum(weights, *msgspec.json.decode(msgspec.json.encode(described)))
        version = f"{name or model.config.method}-{checksum[:10]}"
        manifest = Manifest(FORMAT, version, checksum, model.config, model.facts)
        return cls(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n", weights)

    @classmethod
    def read(cls, folder: Path) -> "Bundle":
        try:
            return cls((folder / MANIFEST).read_bytes(), (folder / WEIGHTS).read_bytes())
        except OSError as error:
            raise UcdError(
                f"{folder} is not a model: {error.strerror}: {error.filename}. "
                "Name a folder that `ucd fit --out` wrote"
            ) from None

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, data in ((WEIGHTS, self.weights), (MANIFEST, self.manifest)):
            (folder / f"{name}.part").write_bytes(data)
        for name in (WEIGHTS, MANIFEST):
            (folder / f"{name}.part").replace(folder / name)

    def verified(self) -> Manifest:
        try:
            found = msgspec.json.decode(self.manifest, type=_Header).format
            if found > FORMAT:
                raise UcdError(
                    f"this model has format {found}, and this release reads up to {FORMAT}: "
                    "upgrade ucd"
                )
            manifest = msgspec.json.decode(self.manifest, type=Manifest)
        except msgspec.DecodeError as error:
            raise UcdError(f"the model's {MANIFEST} is damaged: {error}") from None
        raw = msgspec.json.decode(self.manifest)
        if _checksum(self.weights, raw["config"], raw["facts"]) != manifest.sha256:
            raise UcdError("the model is damaged: its files do not match their checksum")
        if manifest.format == 1:
            manifest.config = msgspec.structs.replace(manifest.config, use_reader=False)
        return manifest

    def open(self, device: torch.device, reading: Reading = "auto") -> Model:
        manifest = self.verified()
        tensors = safetensors.torch.load(self.weights)
        fingerprints = tensors["fingerprints"].numpy().astype(np.int64)
        network = Network(manifest.config, len(fingerprints))
        network.load_state_dict({key: tensors[f"network.{key}"] for key in network.state_dict()})
        stacked = [tensors[f"mixtures.{field}"].to(device) for field in Mixture._fields]
        return Model(
            network.to(device).eval(),
            fingerprints,
            tensors["familiar"].numpy(),
            [Mixture(*parts) for parts in zip(*stacked, strict=True)],
            tensors["calibration"].to(device),
            manifest.facts,
            manifest.version,
            reading,
        )


def _checksum(weights: bytes, config: object, facts: object) -> str:
    return hashlib.sha256(
        weights + msgspec.json.encode([config, facts], order="sorted")
    ).hexdigest()


def load_model(
    folder: Path | None = None, device: torch.device | None = None, reading: Reading = "auto"
) -> Model:
    """The model in `folder`, or the starter."""
    return Bundle.read(folder or STARTER).open(device or torch.device("cpu"), reading)
