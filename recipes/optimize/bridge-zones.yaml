purpose: The paper's 2D bridge, with a volume limit for each third
problem:
  units: none
  material: {young: 1, poisson: 0.3}
  size: [160, 40]
  resolution: 160
  supports:
    - {name: left, where: {x: min, y: min}}
    - {name: right, where: {x: max, y: min}}
  loads: [{where: {y: max}, pressure: 1}]
  volume: 0.23
  zones:
    - {where: {x: [min, 53]}, volume: 0.2}
    - {where: {x: [107, max]}, volume: 0.2}
paper: {spacing: 2, volume_penalty: 1}
