# A particleboard line with five lab properties, orders and stacks. press.yaml is a smaller example to start from.
# millwatch.yaml(5) describes every key.
# It runs as it is against `millwatch simulate --all-properties`, and reads the boards.csv of `millwatch simulate --out`.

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
  resin_flow:    {expr: "50.7 * (core_glue + surface_glue)", units: kg/h}
  core_flow:     {expr: "50.7 * core_glue", units: kg/h}
  output:        {expr: "2.1 * thickness * line_speed * 0.0036", units: m3/h}   # the board is 2.1 m wide
  mat_density:   {expr: "1000 * (core_feed + surface_feed) / output", when: "output > 5", units: kg/m3}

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
    order: {tag: order, at: former}
    stack: {tag: stack, at: saw}
    volume: {tag: output}
    resin: {tag: resin_flow, dose: core_resin, dosed_flow: core_flow, price: 0.5}

    sampled_at: saw               # where the lab's samples are cut
    period: 5s
    inputs:                       # all the properties use these
      - {tag: core_resin, at: blender, adjust: {range: [6, 10]}}   # `millwatch advise` may suggest this setting
      - {tag: core_pressure, at: blender}
      - {tag: core_current, at: blender}
      - {tag: surface_resin, at: blender}
      - {tag: hardener, at: blender}
      - {tag: moisture, at: blender}
      - {tag: mat_density, at: former}
      - {tag: press_temperature, at: press}
      - {time_in: press}
    properties:                   # the lab sheet has each one's specimens in the columns NAME_1, NAME_2 and so on
      internal_bond:
        units: N/mm2
        lab: {columns: {reported: internal_bond_reported}}
      bending_strength:
        units: N/mm2
        lab: {columns: {reported: bending_strength_reported}}
      swelling:
        units: "%"
        lab: {columns: {reported: swelling_reported}}
      density:
        units: kg/m3
        limits: {low: 610, high: 690}
        lab: {columns: {reported: density_reported}}
      formaldehyde:
        units: mg/100g
        limits: {high: 8}
        lab: {columns: {reported: formaldehyde_reported}}
    specification:
      P2-12: {internal_bond: {low: 0.40}, bending_strength: {low: 11},   swelling: {high: 17}}
      P2-18: {internal_bond: {low: 0.35}, bending_strength: {low: 11},   swelling: {high: 16}}
      P2-22: {internal_bond: {low: 0.30}, bending_strength: {low: 10.5}, swelling: {high: 15}}
      P2-28: {internal_bond: {low: 0.25}, bending_strength: {low: 9.5},  swelling: {high: 15}}
