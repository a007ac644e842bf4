purpose: The paper's evenly heated plate, cooled at the middle of its lower edge
problem:
  units: none
  material: {conductivity: 1}
  background: 0.001
  size: [100, 100]
  resolution: 100
  volume: 0.4
  supports: [{name: sink, where: {x: [45, 55], y: min}}]
  loads: [{heat: 100}]
paper: {spacing: 5}
