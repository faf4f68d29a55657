# `make lock` keeps each stage's modules listed under deps, since DVC does not follow imports.
stages:
  download:
    cmd: python -m stages.download
    always_changed: true  # it looks at the user's files itself, as DVC does not expand ~ in deps
    params: [data.name, data.root, data.labels, data.test, extract.weights]
    outs: [output/source, output/test.json]

  prepare:
    cmd: python -m stages.prepare
    params:
      - data.name
      - data.root
      - data.columns
      - data.time
      - data.time_unit
      - data.split_by
      - data.pose
      - data.min_confidence
      - data.fps
      - data.frames_in
      - data.empty_rows
      - data.window
      - data.hop
      - data.mapping
      - data.labels
      - data.tier
      - data.subject
      - data.label_unit
      - data.label_fps
      - extract
    deps:
      - output/source
      - pipeline/config.py
      - pipeline/data
      - pipeline/nn
      - pipeline/segments.py
      - pipeline/support
      - pipeline/video
      - pipeline/workflow/download.py
      - pipeline/workflow/prepare.py
      - pipeline/workflow/videos.py
      - pipeline/workflow/workspace.py
      - stages/common.py
      - stages/prepare.py
    outs:
      - output/features
      - output/recipe.json
      - output/label_counts.json
      - output/truth.json
      - output/dataset.json

  train:
    cmd: python -m stages.train
    params: [seed, run.seeds, data.steps, data.step_duration, data.test, vq, train, hvq, hvq_paper, asot, cte, 
          decode.order]
    deps:
      - ${train.code}
      - output/dataset.json
      - output/features
      - output/label_counts.json
      - output/test.json
      - output/truth.json
      - pipeline/config.py
      - pipeline/data
      - pipeline/nn
      - pipeline/segmentation/decoding/chains.py
      - pipeline/segmentation/decoding/config.py
      - pipeline/segmentation/decoding/transport.py
      - pipeline/segmentation/effective.py
      - pipeline/segmentation/examples.py
      - pipeline/segmentation/lessons.py
      - pipeline/segmentation/methods
      - pipeline/segmentation/model.py
      - pipeline/segmentation/scores.py
      - pipeline/segmentation/suggestions.py
      - pipeline/segmentation/training.py
      - pipeline/segments.py
      - pipeline/support
      - pipeline/workflow/model_cache.py
      - pipeline/workflow/pruning.py
      - pipeline/workflow/split.py
      - pipeline/workflow/train.py
      - pipeline/workflow/trained.py
      - pipeline/workflow/training_jobs.py
      - pipeline/workflow/workspace.py
      - stages/common.py
      - stages/train.py
    outs: [output/trained]
    plots:
      - metrics/loss.csv: {cache: false, title: Training loss, template: stages/plots/loss.json, x: epoch, y: loss}

  decode:
    cmd: python -m stages.decode
    params: [decode, asot.preset, fifa.sharpness]
    deps:
      - output/dataset.json
      - output/features
      - output/recipe.json
      - output/trained
      - pipeline/analysis
      - pipeline/config.py
      - pipeline/data
      - pipeline/segmentation/decoding
      - pipeline/segmentation/effective.py
      - pipeline/segmentation/examples.py
      - pipeline/segmentation/measures.py
      - pipeline/segmentation/methods
      - pipeline/segmentation/model.py
      - pipeline/segmentation/scores.py
      - pipeline/segments.py
      - pipeline/support
      - pipeline/workflow/decode.py
      - pipeline/workflow/decoded.py
      - pipeline/workflow/reference.py
      - pipeline/workflow/trained.py
      - pipeline/workflow/workspace.py
      - stages/common.py
      - stages/decode.py
    outs: [output/decoded, output/segments, output/codes, output/models]
    metrics:
      - metrics/measures.json: {cache: false}

  match:
    cmd: python -m stages.match
    params: [match, evaluate.matching, evaluate.background]
    deps:
      - ${match.names}
      - output/decoded
      - output/trained
      - output/truth.json
      - pipeline/config.py
      - pipeline/data
      - pipeline/segmentation/evaluation
      - pipeline/segmentation/examples.py
      - pipeline/segmentation/lessons.py
      - pipeline/segments.py
      - pipeline/support
      - pipeline/workflow/decoded.py
      - pipeline/workflow/match.py
      - pipeline/workflow/naming.py
      - pipeline/workflow/split.py
      - pipeline/workflow/workspace.py
      - stages/common.py
      - stages/match.py
    outs: [output/matching.json, output/matching.csv, output/names.csv]

  evaluate:
    cmd: python -m stages.evaluate
    params: [evaluate]
    deps:
      - output/dataset.json
      - output/decoded
      - output/matching.json
      - output/truth.json
      - pipeline/config.py
      - pipeline/data
      - pipeline/segmentation/evaluation
      - pipeline/segmentation/examples.py
      - pipeline/segmentation/lessons.py
      - pipeline/segments.py
      - pipeline/support
      - pipeline/workflow/decoded.py
      - pipeline/workflow/evaluate.py
      - pipeline/workflow/match.py
      - pipeline/workflow/naming.py
      - pipeline/workflow/split.py
      - pipeline/workflow/workspace.py
      - stages/common.py
      - stages/evaluate.py
    outs: [output/evaluation.json, output/seed_scores.csv, output/recording_scores.csv]
    metrics:
      - metrics/scores.json: {cache: false}
    plots:
      - metrics/activities.csv:
          cache: false
          title: MoF by activity (the demo data is synthetic)
          template: bar_horizontal
          x: mof
          y: activity
      - metrics/lengths.csv: {cache: false, title: Segment lengths, template: stages/plots/lengths.json, x: frames}
      - metrics/epochs.csv: {cache: false, title: MoF by epoch (with train.curves), x: epoch, y: mof}

  report:
    cmd: python -m stages.report
    always_changed: true  # every run of the pipeline gets its summary run in MLflow
    params: [data.groups]
    deps:
      - ${data.groups}
      - output/evaluation.json
      - output/models
    outs:
      - output/report.html: {cache: false}  # every run writes it anew, so no copy is kept
      - output/run.json
      - output/recordings.csv
      - output/durations.csv
      - output/transitions.csv
      - output/deviations.csv
      - output/groups.csv
