# Alert rules for a Prometheus that scrapes `millwatch web`.
groups:
  - name: millwatch
    rules:
      # A service that does not answer has no samples, which would resolve its alerts. These two rules keep the last
      # state until it answers again, or until its PC is removed from the scrape config.
      - record: millwatch:alert:standing
        expr: >
          millwatch_alert{shelved="false"} == 1
          or (millwatch:alert:standing and on (job, instance) up unless on (job, instance) millwatch_up == 1)

      - record: millwatch:monitor:blind
        expr: >
          millwatch_monitor_state{state="no_data"} == 1
          or (millwatch:monitor:blind and on (job, instance) up unless on (job, instance) millwatch_up == 1)

      - alert: MillwatchDown
        expr: millwatch_up == 0 or up{job="millwatch"} == 0
        for: 2m
        annotations: {summary: "millwatch on {{ $labels.instance }} does not answer"}

      # The service has applied its delays already, so this needs no `for`.
      - alert: MillwatchAlert
        expr: millwatch:alert:standing
        annotations: {summary: "{{ $labels.kind }} alert on {{ $labels.subject }} at {{ $labels.instance }}"}

      - alert: MillwatchBlind
        expr: millwatch:monitor:blind
        for: 30m
        annotations: {summary: "{{ $labels.monitor }} at {{ $labels.instance }} has had no data for half an hour"}

      - alert: MillwatchDropsSamples
        expr: increase(millwatch_dropped_samples_total[1h]) > 0
        annotations: {summary: "the disk of {{ $labels.instance }} does not keep up"}
