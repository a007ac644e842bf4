purpose: The paper's 2D bridge of 160 m, with one volume limit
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
paper: {spacing: 2, volume_penalty: 1}
