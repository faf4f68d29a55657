# docs/object-states.md explains every key. Paths are absolute, or start from this folder.
seed: 0
data:
  root: .none  # a folder of clips; .none is the synthetic clips
  boxes: .none  # for videos: a detector's boxes
  truth: .none  # true labels, for scoring only
  fps: null  # set it for sequences that state no rate, or times are frame numbers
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
  chunk_seconds: null
  tracklet_seconds: null
  link_overlap: 0.3
  min_score: null
detect:
  object: null  # for videos: what the built-in detector is to find, such as cup
  weights: facebook/detr-resnet-50
  size: 480
  rate: 2.5
fit:
  method: joint  # joint, separate, constraints, kmeans
  alpha: 0.5
  beta: null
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
