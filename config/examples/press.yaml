# Estimates the internal bond on a particleboard line. millwatch.yaml(5) describes every key.
# The addresses are those of the simulated plant, so this file runs as it is against `millwatch simulate`.

state_dir: state                  # a folder beside this file; delete this line to use /var/lib/millwatch

links:
  plc: {tcp: "127.0.0.1:1502", unit_id: 1, period: 1s, timeout: 500ms}

anchors:
  - &float {type: float32, order: ABCD}

tags:                             # addresses start at 0
  core_glue:         {<<: *float, holding: 0, units: L/min, valid: [0, 200]}
  core_feed:         {<<: *float, holding: 2, units: t/h}
  core_pressure:     {<<: *float, holding: 4, units: bar}
  core_current:      {<<: *float, holding: 6, units: A}
  surface_glue:      {<<: *float, holding: 8, units: L/min, valid: [0, 200]}
  surface_feed:      {<<: *float, holding: 10, units: t/h}
  surface_pressure:  {<<: *float, holding: 12, units: bar}
  surface_current:   {<<: *float, holding: 14, units: A}
  moisture:          {holding: 16, type: int16, scale: 0.01, units: "%", invalid: [0x8000]}
  press_temperature: {holding: 17, type: int16, scale: 0.1, units: C}
  thickness:         {holding: 18, scale: 0.01, units: mm}
  line_speed:        {holding: 19, scale: 0.1, units: mm/s}
  recipe:            {holding: 20}
  run:               {holding: 21, bit: 0}
  hardener:          {holding: 22, scale: 0.001, units: "%"}
  order:             {holding: 23}
  stack:             {holding: 24}

  # Resin solids as a share of the dry wood, for glue of 1.28 kg/L with 66% solids.
  core_resin:    {expr: "5.07 * core_glue / core_feed", when: "core_feed > 2", units: "%"}
  surface_resin: {expr: "5.07 * surface_glue / surface_feed", when: "surface_feed > 1", units: "%"}

lines:
  press1:
    speed: {tag: line_speed, to_m_per_s: 0.001}
    running: "run && line_speed > 50"
    settle: {start: 5min, change: 2min}
    stations:                     # places on the line, in metres from the former
      blender: {at_m: 0, plus: 6min}    # the chips wait in a bin before they are formed
      former:  {at_m: 0}
      press:   {from_m: 50, to_m: 92}   # an input here is averaged while the mat passes
      outfeed: {at_m: 92}
      saw:     {at_m: 120}
    product: {tag: recipe, at: former}
    products:
      P2-12: {codes: [102]}
      P2-18: {codes: [104]}
      P2-22: {codes: [106]}
      P2-28: {codes: [108]}

monitors:
  internal_bond:
    line: press1
    target: lab
    units: N/mm2
    sampled_at: saw               # where the lab's samples are cut
    period: 5s
    inputs:
      - {tag: core_resin, at: blender, adjust: {range: [6, 10], effect: up}}   # `millwatch advise` may suggest this setting
      - {tag: core_feed, at: blender}
      - {tag: core_pressure, at: blender}
      - {tag: core_current, at: blender}
      - {tag: surface_resin, at: blender}
      - {tag: surface_pressure, at: blender}
      - {tag: surface_current, at: blender}
      - {tag: moisture, at: blender}
      - {tag: press_temperature, at: press}
      - {time_in: press}
      - {tag: thickness, at: outfeed}
    limits:
      products:
        P2-12: {low: 0.40}
        P2-18: {low: 0.35}
        P2-22: {low: 0.30}
        P2-28: {low: 0.25}
    alerts: {action: "Check the core blender's glue flow, then cut a sample for the lab."}
