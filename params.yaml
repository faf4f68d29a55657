# docs/parameters.md explains every key. null leaves the choice to the method or the data.
seed: 0
data:
  name: demo  # demo (synthetic), breakfast, yti, ikea, 50salads, desktop-assembly, hapt
  root: .none  # a folder of yours; overrides the name
  steps: null  # labels, auto, a number, or a map from activity to number
  fps: null
  frames_in: auto  # auto, rows, columns
  empty_rows: ask  # ask, skip, fill
  window: null  # samples per window, for raw sensor signals
  hop: 10
  mapping: mapping.txt
  tier: null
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
  method: hvq  # hvq, hvq-paper, asot, cte, kmeans, equal
  epochs: null
  device: auto  # auto, cpu, cuda, cuda:N
  pooling: null  # frames a tick; lower it if steps are very short
  classifier: false
  curves: false
asot:
  preset: 50salads  # breakfast, 50salads
decode:
  method: fifa  # fifa, fifa-paper, viterbi, asot, argmax
  order: auto  # auto, fixed, free
  background: null
fifa:
  sharpness: null
match:
  names: .none  # a file of step names
evaluate:
  jsd_bin: 20
run:
  seeds: 1  # a count, or a list
  jobs: auto
  scheduler: null  # tcp://host:port of a Dask scheduler
