# `make lock` keeps each stage's modules listed under deps, since DVC does not follow imports.
stages:
  download:
    cmd: python -m stages.download
    params: [data.name, data.root]
    deps:
      - ${data.root}
      - pipeline/config.py
      - pipeline/data/catalogue
      - pipeline/data/config.py
      - pipeline/data/layout.py
      - pipeline/segments.py
      - pipeline/support/console.py
      - pipeline/support/errors.py
      - pipeline/support/files.py
      - pipeline/support/parameters.py
      - pipeline/support/resources.py
      - pipeline/support/startup.py
      - pipeline/tracking.py
      - pipeline/video/config.py
      - pipeline/workflow/download.py
      - pipeline/workflow/workspace.py
      - stages/common.py
      - stages/download.py
    outs: [output/source]

  prepare:
    cmd: python -m stages.prepare
    params:
      - data.name
      - data.root
      - data.fps
      - data.frames_in
      - data.empty_rows
      - data.window
      - data.hop
      - data.mapping
      - data.tier
      - extract
    deps:
      - ${data.root}
      - output/source
      - pipeline/data/annotations
      - pipeline/classify/clips.py
      - pipeline/classify/config.py
      - pipeline/classify/inputs.py
      - pipeline/classify/model.py
      - pipeline/classify/networks.py
      - pipeline/config.py
      - pipeline/data/catalogue
      - pipeline/data/config.py
      - pipeline/data/dataset.py
      - pipeline/data/features/activity.py
      - pipeline/data/features/extraction.py
      - pipeline/data/features/orientation.py
      - pipeline/data/features/reader.py
      - pipeline/data/features/store.py
      - pipeline/data/features/table.py
      - pipeline/data/features/text_table.py
      - pipeline/data/features/windows.py
      - pipeline/data/labels/formats
      - pipeline/data/labels/labelled.py
      - pipeline/data/labels/pairing.py
      - pipeline/data/layout.py
      - pipeline/data/recording_names.py
      - pipeline/data/rows.py
      - pipeline/data/text_layout.py
      - pipeline/nn/devices.py
      - pipeline/nn/weights.py
      - pipeline/segments.py
      - pipeline/support
      - pipeline/tracking.py
      - pipeline/video/backbones.py
      - pipeline/video/clip_features.py
      - pipeline/video/cnn_m.py
      - pipeline/video/config.py
      - pipeline/video/extract.py
      - pipeline/video/features.py
      - pipeline/video/files.py
      - pipeline/video/flow.py
      - pipeline/video/i3d.py
      - pipeline/video/inflation.py
      - pipeline/video/motion.py
      - pipeline/video/reading.py
      - pipeline/video/resnet.py
      - pipeline/video/rows.py
      - pipeline/video/track.py
      - pipeline/video/tvl1.py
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
    params: [seed, run.seeds, data.steps, vq, train, asot, decode.order]
    deps:
      - output/features
      - output/label_counts.json
      - pipeline/models
      - pipeline/config.py
      - pipeline/data/catalogue/data_sets.py
      - pipeline/data/config.py
      - pipeline/data/features/store.py
      - pipeline/nn
      - pipeline/segmentation/decoding/chains.py
      - pipeline/segmentation/decoding/transport.py
      - pipeline/segmentation/methods
      - pipeline/segmentation/model.py
      - pipeline/segmentation/scores.py
      - pipeline/segmentation/training.py
      - pipeline/segments.py
      - pipeline/support/console.py
      - pipeline/support/errors.py
      - pipeline/support/files.py
      - pipeline/support/jobs.py
      - pipeline/support/model_files.py
      - pipeline/support/parameters.py
      - pipeline/support/resources.py
      - pipeline/support/startup.py
      - pipeline/support/threads.py
      - pipeline/tracking.py
      - pipeline/video/config.py
      - pipeline/workflow/model_cache.py
      - pipeline/workflow/train.py
      - pipeline/workflow/trained.py
      - pipeline/workflow/workspace.py
      - stages/common.py
      - stages/train.py
    outs: [output/trained]
    plots:
      - metrics/loss.csv: {cache: false, title: Training loss, template: stages/plots/loss.json, x: epoch, y: loss}

  decode:
    cmd: python -m stages.decode
    params: [decode, fifa, asot, data.name]
    deps:
      - output/features
      - output/recipe.json
      - output/trained
      - pipeline/decoding
      - pipeline/config.py
      - pipeline/data/catalogue/data_sets.py
      - pipeline/data/config.py
      - pipeline/data/features/store.py
      - pipeline/segmentation/decoding
      - pipeline/segmentation/measures.py
      - pipeline/segmentation/methods/hvq/codebook.py
      - pipeline/segmentation/methods/hvq/corpus.py
      - pipeline/segmentation/methods/hvq/front_end.py
      - pipeline/segmentation/model.py
      - pipeline/segmentation/scores.py
      - pipeline/segments.py
      - pipeline/support/console.py
      - pipeline/support/errors.py
      - pipeline/support/files.py
      - pipeline/support/jobs.py
      - pipeline/support/model_files.py
      - pipeline/support/parameters.py
      - pipeline/support/resources.py
      - pipeline/support/startup.py
      - pipeline/support/threads.py
      - pipeline/tracking.py
      - pipeline/video/config.py
      - pipeline/workflow/decode.py
      - pipeline/workflow/decoded.py
      - pipeline/workflow/trained.py
      - pipeline/workflow/workspace.py
      - stages/common.py
      - stages/decode.py
    outs: [output/decoded, output/segments, output/codes, output/models]
    metrics:
      - metrics/measures.json: {cache: false}

  match:
    cmd: python -m stages.match
    params: [match]
    deps:
      - ${match.names}
      - output/decoded
      - output/truth.json
      - pipeline/data/annotations
      - pipeline/config.py
      - pipeline/data/catalogue/data_sets.py
      - pipeline/data/config.py
      - pipeline/data/features/orientation.py
      - pipeline/data/labels/formats
      - pipeline/data/labels/labelled.py
      - pipeline/data/labels/step_names.py
      - pipeline/data/layout.py
      - pipeline/data/rows.py
      - pipeline/data/text_layout.py
      - pipeline/segmentation/evaluation/matching.py
      - pipeline/segments.py
      - pipeline/support/console.py
      - pipeline/support/errors.py
      - pipeline/support/files.py
      - pipeline/support/parameters.py
      - pipeline/support/resources.py
      - pipeline/support/startup.py
      - pipeline/tracking.py
      - pipeline/video/config.py
      - pipeline/workflow/decoded.py
      - pipeline/workflow/match.py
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
      - pipeline/data/annotations
      - pipeline/evaluation
      - pipeline/config.py
      - pipeline/data/catalogue/data_sets.py
      - pipeline/data/config.py
      - pipeline/data/features/orientation.py
      - pipeline/data/labels/formats
      - pipeline/data/labels/labelled.py
      - pipeline/data/layout.py
      - pipeline/data/rows.py
      - pipeline/data/text_layout.py
      - pipeline/segmentation/evaluation
      - pipeline/segments.py
      - pipeline/support/console.py
      - pipeline/support/errors.py
      - pipeline/support/files.py
      - pipeline/support/parameters.py
      - pipeline/support/resources.py
      - pipeline/support/startup.py
      - pipeline/tracking.py
      - pipeline/video/config.py
      - pipeline/workflow/decoded.py
      - pipeline/workflow/evaluate.py
      - pipeline/workflow/workspace.py
      - stages/common.py
      - stages/evaluate.py
    outs: [output/evaluation.json]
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
    deps:
      - output/dataset.json
      - output/decoded
      - output/evaluation.json
      - output/matching.json
      - output/models
      - output/recipe.json
      - output/trained
      - output/truth.json
      - pipeline/report/templates
      - pipeline/data/annotations
      - pipeline/evaluation
      - pipeline/config.py
      - pipeline/data/catalogue/data_sets.py
      - pipeline/data/config.py
      - pipeline/data/features/orientation.py
      - pipeline/data/labels/formats
      - pipeline/data/labels/labelled.py
      - pipeline/data/layout.py
      - pipeline/data/rows.py
      - pipeline/data/text_layout.py
      - pipeline/report/colours.py
      - pipeline/report/insights.py
      - pipeline/report/page.py
      - pipeline/segmentation/evaluation
      - pipeline/segments.py
      - pipeline/support/console.py
      - pipeline/support/errors.py
      - pipeline/support/files.py
      - pipeline/support/parameters.py
      - pipeline/support/resources.py
      - pipeline/support/startup.py
      - pipeline/tracking.py
      - pipeline/video/config.py
      - pipeline/video/files.py
      - pipeline/video/reading.py
      - pipeline/video/rows.py
      - pipeline/video/thumbnails.py
      - pipeline/workflow/content.py
      - pipeline/workflow/decoded.py
      - pipeline/workflow/evaluate.py
      - pipeline/workflow/pictures.py
      - pipeline/workflow/report.py
      - pipeline/workflow/workspace.py
      - stages/common.py
      - stages/report.py
    outs: [output/report.html, output/run.json]
