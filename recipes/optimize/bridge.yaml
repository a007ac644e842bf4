purpose: The paper's 384 m bridge in 3D, with a solid deck and a clearance beneath it
problem:
  units: none
  material: {young: 1, poisson: 0.3}
  size: [384, 24, 48]  # one element is a metre
  resolution: 384
  volume: 0.2
  mirror: x
  keep: [{z: max}]  # the deck
  empty: [{x: [144, 240], z: [min, 12]}]
  supports:
    - {name: left, where: {x: [min, 4], z: min}, fix: yz}
    - {name: right, where: {x: [380, max], z: min}, fix: yz}
    - {name: against sliding, where: {x: middle, y: middle, z: max}, fix: x}
  loads: [{where: {z: max}, pressure: 1}]
steps: 100
