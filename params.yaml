# docs/parameters.md explains every key. null leaves the choice to the method or the data.
seed: 0
data:
  name: demo  # demo (synthetic), breakfast, yti, ikea, 50salads, desktop-assembly, hapt
  root: .none  # a folder of yours; overrides the name
  steps: null  # labels, auto, a number, or a map from activity to number
  step_duration: null  # of a typical step, such as 12s, or 300 for frames
  test: null  # recordings kept out of training: a list, or a split file
  groups: .none  # a table of recording, group and subject
  columns: null  # the feature columns: names, patterns or ranges
  time: null  # the time column, or none
  time_unit: auto  # auto, h, min, s, ms, us, ns, frames
  split_by: null  # the id column of a table that holds many recordings, or none
  pose: auto  # auto, egocentric, raw
  min_confidence: 0.5  # tracked points below it are gaps
  fps: null
  frames_in: auto  # auto, rows, columns
  empty_rows: ask  # ask, skip, fill
  window: null  # samples per window, for raw sensor signals
  hop: 10
  mapping: mapping.txt
  labels: .none  # a folder or file of labels, if they lie elsewhere
  tier: null
  subject: null
  label_unit: auto  # auto, frames, s, ms
  label_fps: null
extract:  # for a folder of videos
  backbone: resnet50
  weights: .none
  size: 160
  rate: 5
  columns: null
  flow: dis
  stride: 1
  fps: null
vq:
  codebooks: null  # fine to coarse, such as [2K, K] or [14, 7]
train:
  method: hvq  # hvq, hvq-paper, asot, cte, tw-finch, kmeans, equal, or package.module:name
  examples: null  # recordings whose labels are learned: all, a count, or a list
  unmarked: unknown  # or background: what an example leaves unmarked
  epochs: null
  device: auto  # auto, cpu, cuda, cuda:N
  pooling: null  # how many frames are averaged; lower it if short steps are missed
  classifier: false
  curves: false
  options: null  # of a method of your own, such as {window: 5}
  code: .none  # the file or folder of that method, so that DVC sees it change
hvq:
  encoder: true
  movement: 0.45
  context: 0.33
  starts: 6
hvq_paper:
  learning_rate: 0.001
  weight_decay: 0.0001
  width: 32
  depth: 10
  stages: 2
  reconstruction_weight: 0.002
  commitment_weight: 1
  codebook_decay: 0.8
asot:
  preset: 50salads  # breakfast, 50salads
  learning_rate: 0.001
  weight_decay: 0.0001
  width: 128
  depth: 1
  embedding: 40
  temperature: 0.1
  order: null
  smoothness: null
  balance: null
  entropy: null
cte:
  learning_rate: 0.001
  weight_decay: 0
  width: 40
  depth: 1
  embedding: 20
decode:
  method: null  # the method's own, or fifa, fifa-paper, viterbi, asot, argmax
  order: auto  # auto, fixed, free
  background: null
fifa:
  sharpness: null
match:
  names: .none  # a file of step names
evaluate:
  matching: activity  # activity, global, or recording (the easier protocol)
  background: ignore  # ignore, score
  jsd_bin: 20
run:
  seeds: 1  # a count, or a list
  jobs: auto
  scheduler: null  # tcp://host:port of a Dask scheduler
