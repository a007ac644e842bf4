purpose: The paper's 3D cantilever, four elements thick
problem:
  units: none
  material: {young: 1, poisson: 0.3}
  size: [80, 40, 4]
  resolution: 80
  volume: 0.4
  supports: [{where: {x: min}}]
  loads:  # a half on each of five nodes
    - {where: {x: max, y: min}, force: [0, -2, 0]}
    - {where: {x: max, y: min, z: min}, force: [0, -0.25, 0]}
    - {where: {x: max, y: min, z: max}, force: [0, -0.25, 0]}
