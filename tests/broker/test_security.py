import re

import pytest
import trustme
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    load_pem_private_key,
)
from kafka.admin import (
    ACL,
    ACLOperation,
    ACLPermissionType,
    ACLResourcePatternType,
    ResourcePattern,
    ResourceType,
    ScramMechanism,
    UserScramCredentialUpsertion,
)

from streams.bus.kafka import clients
from streams.cli.files import SAMPLE
from streams.settings import Settings
from tests.support.broker import Broker, free_port, wait_for
from tests.support.cluster import Cluster, ucd
from tests.support.oauth import token_server, unsigned_token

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
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512,OAUTHBEARER
listener.name.sasl.oauthbearer.sasl.jaas.config=\
  {modules}.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker" \
  unsecuredValidatorRequiredScope="kafka";
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS;User:ucd
ssl.principal.mapping.rules=RULE:^.*$/ucd/
listener.name.sasl.plain.sasl.jaas.config={modules}.plain.PlainLoginModule required \
  user_ucd="{PASSWORD}" user_worker="{PASSWORD}" user_operator="{PASSWORD}";
listener.name.sasl.scram-sha-512.sasl.jaas.config={modules}.scram.ScramLoginModule required;
"""

    with Broker(folder, properties) as broker, token_server("ucd", PASSWORD) as url:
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
        (folder / "token").write_text(unsigned_token("ucd", "kafka") + "\n")
        bearer = {"sasl_mechanism": "OAUTHBEARER", "oauth_extensions": {"logicalCluster": "a"}}
        ways["OAUTHBEARER"] = login | bearer | {"oauth_token_url": url, "oauth_scope": "kafka"}
        ways["token file"] = login | bearer | {"oauth_token_file": folder / "token"}
        del ways["token file"]["sasl_username"], ways["token file"]["sasl_password"]
        yield (
            broker,
            ways | {name: login | {"sasl_mechanism": name} for name in ("PLAIN", "SCRAM-SHA-512")},
        )


@pytest.mark.parametrize("way", ["TLS", "MUTUAL", "SCRAM-SHA-512", "OAUTHBEARER"])
def test_the_worker_and_the_commands_get_in(secured, tmp_path, way):
    broker, ways = secured
    with Cluster(broker, tmp_path, log_level="debug", **ways[way]).start() as cluster:
        assert cluster.ucd("publish", SAMPLE).returncode == 0
        wait_for(cluster.alerts, what="alerts")
        assert len(cluster.json("status")["workers"]) == 1
        assert not any(secret in cluster.logs[0].read_text() for secret in (PASSWORD, "talentless"))


@pytest.mark.parametrize(
    "mistake",
    [
        "stranger's certificate",
        "wrong host name",
        "no client certificate",
        "wrong password",
        "wrong client secret",
        "wrong scope",
    ],
)
def test_a_mistake_is_refused_in_one_line(secured, mistake):
    broker, ways = secured
    settings = {
        "stranger's certificate": ways["TLS"] | {"tls_ca": broker.folder / "stranger.pem"},
        "wrong host name": ways["TLS"]
        | {"broker": ways["TLS"]["broker"].replace("127.0.0.1", "localhost")},
        "no client certificate": ways["MUTUAL"] | {"tls_cert": ""},
        "wrong password": ways["PLAIN"] | {"sasl_password": "not-the-password"},
        "wrong client secret": ways["OAUTHBEARER"] | {"sasl_password": "not-the-password"},
        "wrong scope": ways["OAUTHBEARER"] | {"oauth_scope": "other"},
    }[mistake]
    result = ucd("publish", SAMPLE, **settings)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1), result.stderr
    assert "UCD_" in result.stderr
    assert "not-the-password" not in result.stderr


def test_a_token_may_come_from_a_file(secured):
    result = ucd("publish", SAMPLE, **secured[1]["token file"])
    assert result.stderr == "published 101 events\n"


def allow(cluster, user, operations, name, kind=ResourceType.TOPIC):
    """A name that ends in a dash is a prefix."""
    match = ACLResourcePatternType["PREFIXED" if name.endswith("-") else "LITERAL"]
    pattern = ResourcePattern(kind, cluster.names.prefix + name, match)
    acls = [
        ACL(f"User:{user}", "*", ACLOperation[each], ACLPermissionType.ALLOW, pattern)
        for each in operations.split()
    ]
    with clients.admin(cluster.settings) as admin:
        assert not admin.create_acls(acls)["failed"]


def test_a_worker_that_may_not_create_topics_runs_on_those_that_ucd_topics_prints(
    secured, tmp_path
):
    """With the ACLs of docs/security.md, less Create."""
    broker, ways = secured
    worker, operator = (ways["PLAIN"] | {"sasl_username": name} for name in ("worker", "operator"))
    with Cluster(broker, tmp_path) as cluster:
        for name in "comments", "follows":
            allow(cluster, "worker", "READ DESCRIBE_CONFIGS", name)
            allow(cluster, "operator", "DESCRIBE", name)
        allow(cluster, "worker", "WRITE DESCRIBE_CONFIGS", "bullying-alerts")
        allow(cluster, "worker", "READ WRITE DESCRIBE_CONFIGS", "ucd-")
        allow(cluster, "worker", "READ", "ucd", ResourceType.GROUP)
        allow(cluster, "operator", "READ", "ucd-")
        allow(cluster, "operator", "WRITE", "ucd-control")
        allow(cluster, "operator", "DESCRIBE", "ucd", ResourceType.GROUP)
        refused = cluster.ucd("worker", **worker)
        assert (refused.returncode, "`ucd topics`" in refused.stderr) == (1, True)

        with clients.admin(cluster.settings) as admin:
            admin.create_topics({cluster.names.comments: {"num_partitions": 3}})
            admin.wait_for_topics([cluster.names.comments])
            printed = cluster.ucd("topics", **worker).stdout
            for name, count, rest in re.findall(r"--topic (\S+) --partitions (\d+) (.*)", printed):
                configs = dict(re.findall(r"--config (\S+)=(\S+)", rest))
                options = {"num_partitions": int(count), "configs": configs}
                admin.create_topics({name: options}, raise_errors=False)
        cluster.start_worker(**worker)
        cluster.ucd("publish", SAMPLE)
        wait_for(cluster.alerts, what="alerts")
        cluster.drain()
        assert "lag         0" in cluster.ucd("status", **operator).stdout
        assert cluster.ucd("erase", "brock", **operator).returncode == 0
        assert all("max.compaction.lag.ms" in line for line in cluster.logged("warning", "error"))
