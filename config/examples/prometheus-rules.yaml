# Alert rules for a Prometheus that scrapes `millwatch web`.
groups:
  - name: millwatch
    rules:
      - alert: MillwatchDown
        expr: millwatch_up == 0 or up{job="millwatch"} == 0
        for: 2m
        annotations: {summary: "millwatch on {{ $labels.instance }} does not answer"}

      # The service has applied its delays already, so this needs no `for`.
      - alert: MillwatchAlert
        expr: millwatch_alert{shelved="false"} == 1
        annotations: {summary: "{{ $labels.kind }} alert on {{ $labels.subject }} at {{ $labels.instance }}"}

      - alert: MillwatchBlind
        expr: millwatch_monitor_state{state="no_data"} == 1
        for: 30m
        annotations: {summary: "{{ $labels.monitor }} at {{ $labels.instance }} has had no data for half an hour"}

      - alert: MillwatchDropsSamples
        expr: increase(millwatch_dropped_samples_total[1h]) > 0
        annotations: {summary: "the disk of {{ $labels.instance }} does not keep up"}
