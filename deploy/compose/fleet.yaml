# For the workers and the server.
kafka:
  brokers: [kafka:9092]
  partitions: 4
  archive: /archive

alerts:
  publicUrl: http://localhost:7480
  receivers:
    - name: alertmanager
      type: alertmanager
      url: http://alertmanager:9093
