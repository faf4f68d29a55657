# docs/classify.md explains each key. Relative paths start at this folder.
# With no clips set (.none), the pipeline runs on synthetic ones.
data:
  clips: .none
  held_out: [test_*]
seed: 0
model:
  family: two-stream
  streams: both
  rgb_network: null
  flow_network: null
  width: 1
  batch_norm: false
  size: null
  frames: null
  fps: 25
  flow: farneback
  stacking: flow
  bidirectional: false
  subtract_mean: null
  flip: null
train:
  weights: .none
  layers: all
  steps: 300
  batch: 16
  optimiser: adam
  lr: null
  dropout: 0.1
  validation_share: 0.1
  svm_share: 0
  device: auto
test:
  positions: null
  views: centre
run:
  jobs: auto
