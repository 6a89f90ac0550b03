# Belt conveyors: drive power, watched against what a healthy belt would draw. See millwatch.yaml(5).
# The addresses are those of the simulated plant, so this file runs as it is against `millwatch simulate`,
# which serves twelve belts as units 2 to 13.

state_dir: state                  # beside this file; leave it out to use /var/lib/millwatch

links:
  gateway: {tcp: "127.0.0.1:1502", period: 1s, timeout: 500ms}

lines:                            # each gives the tags cv01.speed, cv01.load... and the monitor cv01.power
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
      energy:  {expr: "1000 * power / load", when: "load > 50", units: Wh/t}
    running: "speed > 0.2"
    settle: {start: 10min}        # a cold belt draws more
    monitors:
      power:
        target: {tag: power}
        inputs: [speed, load, mode, ambient]
        period: 5s
        baseline: {learn: 14d}    # the first two weeks of running are taken for healthy
        alerts: {action: "Walk the belt, and listen for a seizing idler."}
