purpose: The paper's L-bracket, hung from its top and loaded at the tip of its arm
problem:
  units: none
  material: {young: 1, poisson: 0.3}
  size: [140, 140]
  resolution: 140
  volume: 0.23  # of the whole square
  empty: [{x: [56, max], y: [56, max]}]
  supports: [{where: {y: max}}]
  loads: [{where: {x: [133, max], y: 56}, force: [0, -1]}]  # eight nodes
paper: {spacing: 7}
