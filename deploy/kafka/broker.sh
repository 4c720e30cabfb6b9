#!/usr/bin/env bash
# Run Apache Kafka in the foreground, on loopback, in KRaft mode.
#   broker.sh PORT DATA_FOLDER [EXTRA_PROPERTIES_FILE]     or, only to download it:  broker.sh
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
libs=$here/../../.kafka/libs

need() {
  command -v "$1" >/dev/null && return
  echo "Kafka needs $1: run 'sudo apt-get install $2' or 'brew install $3'" >&2
  exit 1
}
need java default-jre-headless openjdk
if ! cmp -s "$here/pom.xml" "$libs/pom.xml"; then
  need mvn maven maven
  echo "Downloading Apache Kafka" >&2
  rm -rf "$libs"
  mvn -q -B -f "$here/pom.xml" dependency:copy-dependencies -DoutputDirectory="$libs" >&2
  cp "$here/pom.xml" "$libs/pom.xml"
fi
[ $# -gt 0 ] || exit 0

port=$1
mkdir -p "$2"
data=$(cd "$2" && pwd)
controller=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
cat >"$data/server.properties" <<PROPERTIES
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:$controller
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://127.0.0.1:$port,CONTROLLER://127.0.0.1:$controller
log.dirs=$data/log
offsets.topic.replication.factor=1
offsets.topic.num.partitions=4
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
auto.create.topics.enable=false
PROPERTIES
[ $# -lt 3 ] || sed "s/@CONTROLLER_PORT@/$controller/g" "$3" >>"$data/server.properties"

java=(java -Xmx768m -XX:+UseSerialGC -Dorg.slf4j.simpleLogger.defaultLogLevel=warn -cp "$libs/*")
if [ ! -f "$data/log/meta.properties" ]; then
  cluster=$(python3 -c 'import secrets; print("u" + secrets.token_urlsafe(15) + "A")')
  "${java[@]}" kafka.tools.StorageTool format -t "$cluster" -c "$data/server.properties" >/dev/null
fi
echo "Kafka is starting on 127.0.0.1:$port; Ctrl-C stops it" >&2
exec "${java[@]}" kafka.Kafka "$data/server.properties"
