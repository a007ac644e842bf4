purpose: "Example: a complete band gap over 40-60 kHz, with steel in a 20 mm epoxy cell."
prior: prior-8fold
budget: 120
elite: 3
opening: 16
batch: 8
tune_steps: 2
stop_when: 1
task:
  material: epoxy  # the phase that must be connected
  filler: steel
  cell_mm: 20
  plane: strain
  volume: [0.4, 0.7]
  band_gap: [40000, 60000]
