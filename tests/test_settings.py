import pytest

from streams.settings import Settings, load_settings
from tests.support.broker import ROOT
from ucd_core.errors import UcdError


def test_flags_beat_variables_which_beat_the_file(tmp_path, monkeypatch):
    (file := tmp_path / "ucd.toml").write_text(
        'threshold = 0.6\npartitions = 3\nbroker = "file:1"\n'
    )
    monkeypatch.setenv("UCD_PARTITIONS", "5")
    monkeypatch.setenv("UCD_BROKER", "variable:1")
    found = load_settings(file, broker="flag:1", threshold=None)
    assert (found.threshold, found.partitions, found.broker) == (0.6, 5, "flag:1")


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("UCD_BROKR", "a:1", "did you mean UCD_BROKER"),
        ("UCD_DEVICE", "gpu", "UCD_DEVICE"),
        ("UCD_BROKER", "kafka", "host:port"),
        ("UCD_SASL_PASSWORD", "hunter2", "together$"),
        ("UCD_SASL_MECHANISM", "OAUTHBEARER", "oauth_token_url"),
        ("UCD_OAUTH_TOKEN_URL", "http://login.example/token", "https://"),
        ("UCD_OAUTH_TOKEN_URL", "http://localhost.example/token", "https://"),
        ("UCD_OAUTH_EXTENSIONS", "a=b", "write it as"),
    ],
)
def test_a_mistake_is_an_error(monkeypatch, name, value, message):
    monkeypatch.setenv(name, value)
    with pytest.raises(UcdError, match=message):
        load_settings()


def test_a_password_turns_tls_on_and_is_never_shown():
    settings = Settings(sasl_mechanism="PLAIN", sasl_username="u", sasl_password="hunter2")
    assert settings.uses_tls
    assert "hunter2" not in repr(settings)


def test_every_setting_is_documented():
    page = (ROOT / "docs/settings.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name}`" not in page] == []
