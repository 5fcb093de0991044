# Every key that version 1 of the schema had in krnl 0.1.0.
version: 1
ops:
  soft_ratio:
    doc: "x over the magnitude of y, kept finite."
    aliases: [ratio]
    number: 900
    dtypes: [half, f32]
    promotes: {"bool, int": f32}
    inputs: [x, y]
    params: {eps: 1e-5}
    requires: eps > 0
    expr: |
      scale = abs(y) + eps
      x / scale
    derivative: {x: 1 / (abs(y) + eps), y: -grad * result * sign(y) / (abs(y) + eps)}
    ulp: {half: 0.51, f32: 3}
    ulp_of: [x]
    sample: [-2, 2]
  below:
    dtypes: [int, float]
    inputs: {x: required, y: 0}
    compares: true
    expr: x < y
  shifted:
    dtypes: [f32]
    params: {by: {dtype: f32, default: 1}, times: optional}
    expr: shaders.exp(relu(x) * 0) * (x + by if times != times else (x + by) * times)
reductions:
  spread:
    dtypes: [float]
    state: [low, high]
    identity: inf, -inf
    map: x, x
    combine: minimum(low1, low2), maximum(high1, high2)
    finish: high - low
    empty: 0
  spread_per_element:
    like: spread
    finish: (high - low) / count
scans:
  running_total: {dtypes: [float], identity: 0, combine: total1 + total2}
