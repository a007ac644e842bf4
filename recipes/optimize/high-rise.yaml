purpose: The paper's upright cantilever, clamped at its foot and pushed sideways at the top
problem:
  units: none
  material: {young: 1, poisson: 0.3}
  size: [40, 80]
  resolution: 80
  volume: 0.4
  supports: [{where: {y: min}}]
  loads: [{where: {x: middle, y: max}, force: [1, 0]}]
