# docs/localization.md explains each key. Relative paths start at this folder.
# With no path set (.none), the pipeline runs on synthetic data.
paths:
  train: .none
  tags: .none
  test: .none
  annotations: .none
seed: 0
data:
  fps: null
  frames_in: auto
  empty_rows: ask
  columns: null
  time: null
  time_unit: auto
  split_by: null
  pose: auto
  min_confidence: 0.5
  window: null
  hop: 10
tags:
  subset: null
  unknown: stop
model:
  branches: 4
  embedding: 32
  hidden: 16
  stride: null
  duration: null
  network_weight: null
  fusion: early
  split: null
train:
  updates: null
  batch: 24
  learning_rate: 0.01
  slow_after: 1
  weight_decay: 0.001
  dropout: 0.3
  diversity: 0.2
  norm: 0.2
  hard_negatives: false
  device: auto
detect:
  method: hmm
  presence: 0.05
  threshold: 1
  dilation: null
evaluate:
  protocol: thumos14
  subset: null
  fps: null
