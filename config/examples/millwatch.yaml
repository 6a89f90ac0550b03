# millwatch's config; see millwatch.yaml(5). As shipped, it polls nothing.
#
# After a change:  millwatch check              finds mistakes, and touches no device
#                  millwatch probe              reads each tag once
#                  systemctl reload millwatch   applies it
#
# Whole examples for a press line and for conveyors are in /usr/share/doc/millwatch/examples.

state_dir: /var/lib/millwatch
# timezone: Europe/Warsaw

links:
  # plc: {tcp: "127.0.0.1:1502", unit_id: 1, period: 1s}
  # bus: {serial: {device: /dev/ttyUSB0, baud: 19200, parity: even}, unit_id: 3}

tags:
  # glue: {link: plc, holding: 0, type: float32, units: L/min, valid: [0, 200]}
  # moisture: {link: bus, input: 8, type: int16, scale: 0.1, invalid: [0x8000]}

monitors:
  # internal_bond:
  #   target: lab
  #   units: N/mm2
  #   inputs: [moisture, {tag: glue, delay: 4min, average: 30s}]
  #   limits: {low: 0.35}
