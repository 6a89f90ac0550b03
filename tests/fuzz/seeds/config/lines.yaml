tags: {a: , b: }
lines: {l: {template: t, tags: {c: }}}
templates:
  t:
    speed: {tag: a, to_m_per_s: 1}
    running: a > 0
    stations: {p: {from_m: 0, to_m: 9}, q: {at_m: 9, plus: 1s}}
    product: {tag: b, at: p}
    products: {x: {codes: [1]}}
    monitors: {m: {target: {tag: c}, baseline: {from: 2026-01-01, to: 2026-02-01}}}
monitors:
  m:
    line: l
    target: lab
    inputs: [{tag: c, at: p, adjust: {range: [1, 2]}}, {time_in: p}]
    limits: {products: {x: {low: 1}}}
    lab: {only: {k: v}, columns: {time: [d, t]}}
    retrain: {c: [1], search: fish}
