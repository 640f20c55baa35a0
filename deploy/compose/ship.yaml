# The shipper takes lines over HTTP, Loki push and OTLP. docs/inputs.md has the other inputs.
kafka:
  brokers: [kafka:9092]
  partitions: 4 # as in fleet.yaml, since whichever starts first creates the topic
