import pytest
import trustme
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    load_pem_private_key,
)
from kafka.admin import ScramMechanism, UserScramCredentialUpsertion

from streams.bus.kafka import clients
from streams.cli.files import SAMPLE
from streams.settings import Settings
from tests.support.broker import Broker, free_port, wait_for
from tests.support.cluster import Cluster, ucd

PASSWORD = "correct-horse-battery"


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    """One broker with a listener for each way in. Yields it, and the settings for each way."""
    folder, authority = tmp_path_factory.mktemp("secured"), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    trustme.CA().cert_pem.write_to_path(folder / "stranger.pem")
    for name, identity in ("server", "127.0.0.1"), ("client", "worker.example"):
        issued = authority.issue_cert(identity)
        key = load_pem_private_key(issued.private_key_pem.bytes(), None)
        pkcs8 = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        (folder / f"{name}.pem").write_bytes(pkcs8 + issued.cert_chain_pems[0].bytes())
    ports = {name: free_port() for name in ("TLS", "MUTUAL", "SASL")}
    listeners = ",".join(f"{name}://127.0.0.1:{port}" for name, port in ports.items())
    modules = "org.apache.kafka.common.security"

    def properties(port):
        return f"""
listeners=PLAINTEXT://127.0.0.1:{port},CONTROLLER://127.0.0.1:@CONTROLLER_PORT@,{listeners}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,TLS:SSL,MUTUAL:SSL,SASL:SASL_SSL
ssl.keystore.type=PEM
ssl.keystore.location={folder}/server.pem
ssl.truststore.type=PEM
ssl.truststore.location={folder}/ca.pem
listener.name.mutual.ssl.client.auth=required
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512
listener.name.sasl.plain.sasl.jaas.config={modules}.plain.PlainLoginModule required \
  user_ucd="{PASSWORD}";
listener.name.sasl.scram-sha-512.sasl.jaas.config={modules}.scram.ScramLoginModule required;
"""

    with Broker(folder, properties) as broker:
        with clients.admin(Settings(broker=broker.address)) as admin:
            admin.alter_user_scram_credentials(
                [
                    UserScramCredentialUpsertion(
                        "ucd", ScramMechanism.SCRAM_SHA_512, password=PASSWORD
                    )
                ]
            )
        ways = {
            name: {"broker": f"127.0.0.1:{port}", "tls_ca": folder / "ca.pem"}
            for name, port in ports.items()
        }
        login = ways.pop("SASL") | {"sasl_username": "ucd", "sasl_password": PASSWORD}
        ways["MUTUAL"]["tls_cert"] = folder / "client.pem"
        yield (
            broker,
            ways | {name: login | {"sasl_mechanism": name} for name in ("PLAIN", "SCRAM-SHA-512")},
        )


@pytest.mark.parametrize("way", ["TLS", "MUTUAL", "PLAIN", "SCRAM-SHA-512"])
def test_the_worker_and_the_commands_get_in(secured, tmp_path, way):
    broker, ways = secured
    with Cluster(broker, tmp_path, log_level="debug", **ways[way]).start() as cluster:
        assert cluster.ucd("publish", SAMPLE).returncode == 0
        wait_for(cluster.alerts, what="alerts")
        assert len(cluster.json("status")["workers"]) == 1
        assert not any(secret in cluster.logs[0].read_text() for secret in (PASSWORD, "talentless"))


@pytest.mark.parametrize(
    "mistake",
    ["stranger's certificate", "wrong host name", "no client certificate", "wrong password"],
)
def test_a_mistake_is_refused_in_one_line(secured, mistake):
    broker, ways = secured
    settings = {
        "stranger's certificate": ways["TLS"] | {"tls_ca": broker.folder / "stranger.pem"},
        "wrong host name": ways["TLS"]
        | {"broker": ways["TLS"]["broker"].replace("127.0.0.1", "localhost")},
        "no client certificate": ways["MUTUAL"] | {"tls_cert": ""},
        "wrong password": ways["PLAIN"] | {"sasl_password": "not-the-password"},
    }[mistake]
    result = ucd("publish", SAMPLE, **settings)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1), result.stderr
    assert "UCD_" in result.stderr
    assert "not-the-password" not in result.stderr
