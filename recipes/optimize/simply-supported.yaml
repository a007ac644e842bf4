purpose: The paper's beam on a pin and a roller, with an overhang and a uniform load on top
problem:
  units: none
  material: {young: 1, poisson: 0.3}
  size: [160, 80]
  resolution: 160
  volume: 0.4
  supports:
    - {name: pin, where: {x: min, y: min}}
    - {name: roller, where: {x: 96, y: min}, fix: y}
  loads:  # one on every node of the top
    - {where: {y: max}, force: [0, -160]}
    - {where: {x: min, y: max}, force: [0, -0.5]}
    - {where: {x: max, y: max}, force: [0, -0.5]}
paper: {spacing: 8}
