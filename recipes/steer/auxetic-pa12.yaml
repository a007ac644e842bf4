purpose: "Example: the stiffest PA12 cell with Poisson's ratios under -0.5 and 0.8 mm walls."
prior: prior-4fold
budget: 1200
task:
  material: {young: 1.7e+9, poisson: 0.39, density: 1010}
  cell_mm: 10
  wall_mm: 0.8
  volume: [0.35, 0.45]
  constraints: [nu_xy < -0.5, nu_yx < -0.5]
  maximize: Ex
