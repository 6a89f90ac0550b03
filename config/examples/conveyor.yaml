# Belt conveyors: each signal is watched against what a healthy belt would show. See millwatch.yaml(5).
# The addresses are those of the simulated plant, so this file runs as it is against `millwatch simulate`,
# which serves twelve belts as units 2 to 13.

state_dir: state                  # beside this file; leave it out to use /var/lib/millwatch

links:
  gateway: {tcp: "127.0.0.1:1502", period: 1s, timeout: 500ms}

lines:                            # each gives the tags cv01.speed, cv01.load... and the monitors cv01.power...
  cv01: {template: belt, link: gateway, unit_id: 2}
  cv02: {template: belt, link: gateway, unit_id: 3}
  cv03: {template: belt, link: gateway, unit_id: 4}

templates:
  belt:
    tags:
      speed:   {holding: 100, type: int16, scale: 0.001, units: m/s}
      load:    {holding: 101, type: int16, scale: 0.1, units: t/h}
      mode:    {holding: 102, steady: true}     # stands still for hours, which is not a frozen sensor
      ambient: {holding: 103, type: int16, scale: 0.01, units: C}
      power:   {holding: 104, type: int16, scale: 0.01, units: kW}
      gearbox_temperature: {holding: 105, type: int16, scale: 0.01, units: C}
      drive_speed: {holding: 106, type: int16, scale: 0.001, units: m/s}   # of the drive pulley's rim
      energy:  {expr: "1000 * power / max(load, 100)", units: Wh/t}
      inverse_load: {expr: "1000 / max(load, 100)", units: h/kt}
    running: "mode > 0"           # what the PLC asks for: by its speed, a stalled belt would look stopped
    settle: {start: 10min}        # a cold belt draws more
    monitors:
      power:
        target: {tag: power}
        inputs: [speed, load, mode, ambient]
        period: 5s
        baseline: {learn: 14d}    # the first two weeks of running are taken for healthy
        drift: {direction: up, least_shift: 1%}
        alerts: {action: "Walk the belt, and listen for a seizing idler."}
      speed:                      # slip is drift, and a stall is the limit
        target: {tag: speed}
        inputs: [drive_speed]
        period: 5s
        drift: {direction: down, least_shift: 1%}
        limits: {low: 1}
        alerts: {action: "Look for a jam, and check the belt's tension and the drive pulley's lagging."}
      gearbox:                    # its lag behind the power is learnt
        target: {tag: gearbox_temperature}
        inputs: [power, ambient]
        period: 5s
        drift: {direction: up, least_shift: 3}
        alerts: {action: "Check the gearbox's oil and cooling."}
      energy:                     # it is nearly a straight line in the inverse of the load
        target: {tag: energy}
        inputs: [drive_speed, inverse_load, ambient]
        period: 5s
        drift: {direction: up, least_shift: 5%}
        alerts: {action: "Walk the belt, and look for spillage and a fouled scraper."}
