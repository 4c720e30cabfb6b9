"""Settings, from flags, then `UCD_*` variables, then one TOML file."""

import difflib
import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    Field,
    FilePath,
    SecretStr,
    StringConstraints,
    TypeAdapter,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from ucd_core.config import Reading
from ucd_core.errors import UcdError

PREFIX, FILE_VARIABLE = "UCD_", "UCD_CONFIG"
DAY = 86400.0

Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Port = Annotated[int, Field(ge=1, le=65535)]

_LOOPBACK = r"127(\.(25[0-5]|2[0-4][0-9]|1?[0-9]?[0-9])){3}|localhost|\[::1\]"
SAFE_URL = rf"^(https://[^\s/]+|http://({_LOOPBACK})(:\d+)?)([/?]\S*)?$"
"""Plain HTTP only to loopback."""
_EXPECTED = {"broker": "host:port", "oauth_token_url": "an https:// address"}


def _no_handle(phrase: str) -> str:
    if re.search(r"(^|\s)@\w|://|\bwww\.", phrase):
        raise ValueError("handles and links are not read, so they cannot be listed")
    return phrase


Category = Literal["threat", "self_harm", "sexual", "privacy", "identity", "exclusion", "insult"]
Phrase = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=64),
    AfterValidator(_no_handle),
]


class Community(BaseModel, frozen=True, extra="forbid", coerce_numbers_to_str=True):
    """One community's own rules."""

    threshold: float | None = Field(default=None, gt=0, lt=1)
    categories: tuple[Category, ...] = Field(default=get_args(Category), min_length=1)
    always: tuple[Phrase, ...] = ()
    never: tuple[Phrase, ...] = ()
    exempt: tuple[str, ...] = ()


class Settings(BaseSettings):
    """docs/settings.md describes each of these."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, extra="forbid")

    broker: str = Field("127.0.0.1:9092", pattern=r"^[^\s/,]+:\d+(,[^\s/,]+:\d+)*$")
    topic_prefix: str = Field("", pattern=r"^[A-Za-z0-9._-]*$")
    partitions: int = Field(8, ge=1)
    alert_format: Literal["json", "msgpack"] = "json"
    data_dir: Path = Path("ucd-data")
    device: Literal["auto", "cpu", "cuda"] = "auto"
    reader: Reading = "auto"
    cores: int | None = Field(None, ge=1, le=256)
    threshold: float = Field(0.5, gt=0, lt=1)
    episode_gap: Seconds = 7 * DAY
    communities: dict[str, Community] = {}

    checkpoint_every: Seconds = 5.0
    session_timeout: Seconds = 10.0
    evict_after: Seconds = 600.0
    cached_comments: int = Field(400_000, ge=0)
    retention: Seconds = 7 * DAY
    verdict_retention: Seconds = 90 * DAY
    metrics_port: Port | None = None
    metrics_host: str = "127.0.0.1"
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    auto_refit: bool = True
    first_fit_comments: int = Field(10_000, ge=1)
    refit_cool_down: Seconds = DAY / 4
    refit_timeout: Seconds = 3600.0
    teacher_phrases: FilePath | None = None

    forward_to: Literal["webhook", "coop"] = "webhook"
    forward_url: SecretStr | None = None
    forward_secret: SecretStr | None = None
    forward_group: str = Field("ucd-forward", pattern=r"^[A-Za-z0-9._-]+$")
    forward_timeout: Seconds = 20.0
    forward_ca: FilePath | None = None
    coop_user_type: str | None = None
    coop_content_type: str | None = None
    coop_policy: str | None = None

    tls: bool | None = None
    tls_ca: FilePath | None = None
    tls_cert: FilePath | None = None
    tls_key: FilePath | None = None
    tls_key_password: SecretStr | None = None
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"] | None = None
    sasl_username: str | None = None
    sasl_password: SecretStr | None = None
    oauth_token_url: str | None = Field(None, pattern=SAFE_URL)
    oauth_scope: str | None = None
    oauth_token_file: FilePath | None = None
    oauth_extensions: dict[str, str] = {}
    erasure_key: SecretStr | None = None

    @model_validator(mode="after")
    def _whole_credentials(self) -> Self:
        sasl = self.sasl_mechanism, self.sasl_username, self.sasl_password
        ways = bool(self.oauth_token_url) + bool(self.oauth_token_file)
        if ways != (self.sasl_mechanism == "OAUTHBEARER"):
            raise ValueError(
                "sasl_mechanism OAUTHBEARER goes with one of oauth_token_url and oauth_token_file"
            )
        if any(sasl) and not all(sasl) and not self.oauth_token_file:
            raise ValueError("SASL needs sasl_mechanism, sasl_username and sasl_password together")
        if self.tls_key and not self.tls_cert:
            raise ValueError("tls_key needs tls_cert")
        return self

    @property
    def uses_tls(self) -> bool:
        """Any credential turns TLS on, unless it is turned off by name."""
        implied = bool(self.tls_ca or self.tls_cert or self.sasl_mechanism)
        return implied if self.tls is None else self.tls


def load_settings(file: Path | None = None, **flags: object) -> Settings:
    """A flag that is None is not set. An unknown name is an error, wherever it comes from."""
    variables = {
        name.upper().removeprefix(PREFIX).lower()
        for name, value in os.environ.items()
        if name.upper().startswith(PREFIX) and name != FILE_VARIABLE and value
    }
    stored = _read(Path(path)) if (path := file or os.environ.get(FILE_VARIABLE)) else {}
    for name in sorted((variables | stored.keys()) - Settings.model_fields.keys()):
        spell = (lambda n: PREFIX + n.upper()) if name in variables else str
        close = difflib.get_close_matches(name.lower(), Settings.model_fields, 1)
        hint = f"did you mean {spell(close[0])}?" if close else "see docs/settings.md"
        raise UcdError(f"unknown setting {spell(name)}: {hint}")
    chosen = {name: value for name, value in stored.items() if name not in variables}
    chosen |= {name: value for name, value in flags.items() if value is not None}
    try:
        return Settings(**chosen)  # type: ignore[arg-type]  # pydantic checks them
    except ValidationError as invalid:
        raise _explained(invalid) from None
    except SettingsError as error:
        name = "COMMUNITIES" if '"communities"' in str(error) else "OAUTH_EXTENSIONS"
        raise UcdError(f"bad setting {PREFIX}{name}: write it as a JSON object") from None


def communities_in(file: Path) -> dict[str, Community]:
    """The file's own, whatever the variables say."""
    load_settings(file)  # which refuses a misspelled table
    return communities_of(_read(file).get("communities", {}))


def communities_of(tables: object) -> dict[str, Community]:
    """From what the TOML file would hold under `communities`."""
    try:
        return TypeAdapter(dict[str, Community]).validate_python(tables)
    except ValidationError as invalid:
        raise _explained(invalid, "communities") from None


def _explained(invalid: ValidationError, *within: str) -> UcdError:
    error = invalid.errors()[0]
    path = [*within, *(part for part in error["loc"] if isinstance(part, str))]
    name, problem = ".".join(path), error["msg"].removeprefix("Value error, ")
    if name in _EXPECTED:
        problem = f"expected {_EXPECTED[name]}"
    elif error["type"] == "extra_forbidden":
        problem = f"a community may set {', '.join(Community.model_fields)}"
    elif error["type"] == "tuple_type":
        problem = 'expected a list, such as ["one", "two"]'
    variable = f" ({PREFIX}{name.upper()})" if len(path) == 1 else ""
    return UcdError(f"bad setting {name}".strip() + f"{variable}: {problem}")


def _read(path: Path) -> dict[str, object]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UcdError(f"cannot read the settings in {path}: {error}") from None
