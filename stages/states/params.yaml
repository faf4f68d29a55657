# docs/object-states.md explains every key. Paths are absolute, or start from this folder.
seed: 0
data:
  root: .none  # a folder of clips; .none is the synthetic clips
  boxes: .none  # for videos: a detector's boxes
  truth: .none  # true labels, for scoring only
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
clips:
  chunk_seconds: 0.4
  tracklet_seconds: 0.8
  link_overlap: 0.3
  min_score: null
fit:
  method: joint  # joint, separate, constraints, kmeans
  alpha: 0.5
  beta: 1
  action_ridge: 0.01
  state_ridge: 0.0001
  steps: 600
extract:
  backbone: resnet50
  weights: .none
  size: 160
  rate: 5
  columns: null
  flow: dis
  stride: 1
  fps: null
run:
  jobs: auto
train:
  device: auto
