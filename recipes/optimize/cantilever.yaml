purpose: The paper's cantilever, clamped on the left and loaded at its lower right corner
problem:
  units: none
  material: {young: 1, poisson: 0.3}
  size: [80, 40]
  resolution: 80
  volume: 0.4
  supports: [{where: {x: min}}]
  loads: [{where: {x: max, y: min}, force: [0, -1]}]
