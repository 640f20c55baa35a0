# Alerts show on Alertmanager's own page. Give the receiver an integration to send them further.
route:
  receiver: on-call
  # quorumscope has already gathered each chain of causes into one alert.
  group_by: [page]
  group_wait: 0s

receivers:
  - name: on-call
