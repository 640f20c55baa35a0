receivers:
  filelog:
    include: [/var/log/consul/*.log]
    start_at: beginning
processors:
  # Adds host.name, which becomes the node.
  resourcedetection:
    detectors: [system]
    system: { hostname_sources: [os] }
  resource:
    attributes: [{ key: quorumscope.cluster, value: prod, action: upsert }]
exporters:
  otlphttp:
    endpoint: http://127.0.0.1:7480
    headers: { Authorization: "Bearer ${env:QUORUMSCOPE_INGEST_TOKEN}" }
service:
  pipelines:
    logs:
      receivers: [filelog]
      processors: [resourcedetection, resource]
      exporters: [otlphttp]
