# For `promtool test rules`. An alert and a blind monitor stand on three PCs. From minute 41 to minute 70 the service
# on "down" does not answer and "cut" cannot be scraped; after that all is well. "gone" leaves the scrape config.
rule_files: [../../config/examples/prometheus-rules.yaml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="millwatch", instance="down"}', values: 1x90}
      - {series: 'millwatch_up{job="millwatch", instance="down"}', values: 1x40 0x29 1x19}
      - {series: 'up{job="millwatch", instance="cut"}', values: 1x40 0x29 1x19}
      - {series: 'millwatch_up{job="millwatch", instance="cut"}', values: 1x40 stale _x29 1x19}
      - {series: 'up{job="millwatch", instance="gone"}', values: 1x40 stale}
      - {series: 'millwatch_up{job="millwatch", instance="gone"}', values: 1x40 stale}
      - {series: 'millwatch_alert{job="millwatch", instance="down", kind="limit", subject="bond", shelved="false"}', values: 1x40 stale}
      - {series: 'millwatch_alert{job="millwatch", instance="down", kind="drift", subject="bond", shelved="true"}', values: 1x40 stale}
      - {series: 'millwatch_alert{job="millwatch", instance="cut", kind="limit", subject="bond", shelved="false"}', values: 1x40 stale}
      - {series: 'millwatch_alert{job="millwatch", instance="gone", kind="limit", subject="bond", shelved="false"}', values: 1x40 stale}
      - {series: 'millwatch_monitor_state{job="millwatch", instance="cut", monitor="bond", state="no_data"}', values: 1x40 stale _x29 0x19}
    alert_rule_test:
      - eval_time: 69m
        alertname: MillwatchAlert
        exp_alerts:
          - exp_labels: {job: millwatch, instance: down, kind: limit, subject: bond, shelved: "false"}
            exp_annotations: {summary: limit alert on bond at down}
          - exp_labels: {job: millwatch, instance: cut, kind: limit, subject: bond, shelved: "false"}
            exp_annotations: {summary: limit alert on bond at cut}
      - eval_time: 69m
        alertname: MillwatchBlind
        exp_alerts:
          - exp_labels: {job: millwatch, instance: cut, monitor: bond, state: no_data}
            exp_annotations: {summary: bond at cut has had no data for half an hour}
      - eval_time: 69m
        alertname: MillwatchDown
        exp_alerts:
          - exp_labels: {job: millwatch, instance: down}
            exp_annotations: {summary: millwatch on down does not answer}
          - exp_labels: {job: millwatch, instance: cut}
            exp_annotations: {summary: millwatch on cut does not answer}
      - {eval_time: 72m, alertname: MillwatchAlert, exp_alerts: []}
      - {eval_time: 72m, alertname: MillwatchBlind, exp_alerts: []}
      - {eval_time: 72m, alertname: MillwatchDown, exp_alerts: []}
