# docs/classify.md explains each key. Relative paths start at this folder.
# With no clips set (.none), the pipeline runs on synthetic ones. The values marked "demo" suit
# those; all others are the defaults of `hvq classify`.
data:
  clips: .none
  held_out: [test_*]
seed: 0
model:
  family: two-stream
  streams: both
  rgb_network: cnn-m  # demo
  flow_network: cnn-m  # demo
  width: 0.125  # demo
  batch_norm: false
  size: 64  # demo
  frames: null
  fps: 25
  flow: farneback
  stacking: flow
  bidirectional: false
  subtract_mean: null
  flip: false  # demo
train:
  weights: .none
  layers: all
  steps: 60  # demo
  batch: 16
  optimiser: adam
  lr: null
  dropout: 0.1
  svm_share: 0.25  # demo
  device: auto
test:
  positions: 5  # demo
  views: null
run:
  jobs: auto
