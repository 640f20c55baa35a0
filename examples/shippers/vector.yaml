sources:
  consul:
    type: file
    include: [/var/log/consul/*.log]
sinks:
  quorumscope:
    type: http
    inputs: [consul]
    uri: http://127.0.0.1:7480/api/v1/logs?cluster=prod
    encoding: { codec: json }
    compression: gzip
    auth: { strategy: bearer, token: "${QUORUMSCOPE_INGEST_TOKEN}" }
