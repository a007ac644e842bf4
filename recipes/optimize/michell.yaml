purpose: The paper's Michell beam, on a pin and a roller and loaded between them
problem:
  units: none
  material: {young: 1, poisson: 0.3}
  size: [80, 40]
  resolution: 80
  volume: 0.4
  supports:
    - {name: pin, where: {x: min, y: min}}
    - {name: roller, where: {x: max, y: min}, fix: y}
  loads: [{where: {x: middle, y: min}, force: [0, -1]}]
