#!/usr/bin/env bash
# Installs the senders that test/real/full-inputs.test.js tries, on Debian 12. Safe to run again.
#
# They go to $QUORUMSCOPE_SHIPPERS, or else .cache/shippers. Debian's are unpacked rather than installed,
# because the packages would enable system services.
set -euo pipefail

shippers=$(realpath -m "${QUORUMSCOPE_SHIPPERS:-$(dirname "$0")/../.cache/shippers}")
mkdir -p "$shippers"
cd "$shippers"

if [[ ! -d debian ]]; then
  apt-get update -qq
  # journalctl and logger, and the libraries that the unpacked programs link.
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends --no-upgrade \
    systemd bsdutils libestr0 libfastjson4 liblognorm5 libmicrohttpd12 libcurl4
  apt-get download -qq -o APT::Sandbox::User=root rsyslog systemd-journal-remote
  for package in *.deb; do dpkg -x "$package" unpacking; done
  rm ./*.deb
  mv unpacking debian
fi

[[ -f package.json ]] || echo '{ "private": true }' >package.json
npm install --silent --ignore-scripts --no-audit --no-fund winston@3 winston-loki@6.1.7 @opentelemetry/resources@2 \
  @opentelemetry/{sdk-logs,exporter-logs-otlp-http,exporter-logs-otlp-proto}@0.223.3
echo "The shippers are in $shippers"
