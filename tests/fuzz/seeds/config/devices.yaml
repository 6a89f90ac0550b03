timezone: UTC
links:
  p: {tcp: "[::1]:502", unit_id: 0, heartbeat: a}
  s: {serial: {device: d, baud: 9600}, unit_id: 1}
tags:
  a: &a {link: p, holding: 0x10, type: float32, invalid: [-1.5, 0xFF], valid: [0, ~]}
  b: {<<: *a, type: int16, invalid: -1, bit: 2}
  c: {link: s, modicon: 30001, type: text, registers: 2}
  d: {expr: "max(a, `b`) > 1 ? !a : 2e3", when: b}
  e: {rate: {of: b, per: 1h}}
store: {max_raw_size: 1GB}
