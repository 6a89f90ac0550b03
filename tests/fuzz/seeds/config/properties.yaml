tags: {a: , b: {units: kg}, c: }
lines:
  l:
    product: {tag: a}
    order: {tag: c}
    volume: {tag: b}
    inputs: [b]
    lab: {reported_after: 2h, columns: {time: Cut, id: Board}}
    properties: {IB: {units: N/mm2}, swelling: {limits: {high: 9}}}
    specification: {P2: {IB: {low: 0.35}, swelling: {}}}
