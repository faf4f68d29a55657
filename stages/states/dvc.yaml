# `make lock` keeps each stage's modules listed under deps, since DVC does not follow imports.
stages:
  generate:
    cmd: PYTHONPATH=../.. python -m stages.states.generate
    deps:
      - ../../pipeline/config.py
      - ../../pipeline/console.py
      - ../../pipeline/data/features.py
      - ../../pipeline/data/layout.py
      - ../../pipeline/data/table.py
      - ../../pipeline/data/text_layout.py
      - ../../pipeline/data/text_table.py
      - ../../pipeline/data/windows.py
      - ../../pipeline/errors.py
      - ../../pipeline/files.py
      - ../../pipeline/parameters.py
      - ../../pipeline/segments.py
      - ../../pipeline/startup.py
      - ../../pipeline/states/archives.py
      - ../../pipeline/states/clips.py
      - ../../pipeline/states/limits.py
      - ../../pipeline/states/precision.py
      - ../../pipeline/states/synthetic.py
      - generate.py
    outs:
      - output/synthetic

  fit:
    cmd: PYTHONPATH=../.. python -m stages.states.fit
    deps:
      - output/synthetic
      - ${data.root}
      - ${data.boxes}
      - ${data.truth}
      - ../../pipeline/report/templates/base.html
      - ../../pipeline/report/templates/common.js
      - ../../pipeline/report/templates/page.css
      - ../../pipeline/report/templates/states.html
      - ../../pipeline/report/templates/states.js
      - ../../pipeline/report/templates/timeline.html
      - ../../pipeline/report/templates/timeline.js
      - ../../pipeline/config.py
      - ../../pipeline/console.py
      - ../../pipeline/data/activity.py
      - ../../pipeline/data/annotations/annotation.py
      - ../../pipeline/data/annotations/tables.py
      - ../../pipeline/data/extraction.py
      - ../../pipeline/data/features.py
      - ../../pipeline/data/layout.py
      - ../../pipeline/data/orientation.py
      - ../../pipeline/data/recording_names.py
      - ../../pipeline/data/rows.py
      - ../../pipeline/data/store.py
      - ../../pipeline/data/table.py
      - ../../pipeline/data/text_layout.py
      - ../../pipeline/data/text_table.py
      - ../../pipeline/data/unlabelled.py
      - ../../pipeline/data/windows.py
      - ../../pipeline/errors.py
      - ../../pipeline/files.py
      - ../../pipeline/jobs.py
      - ../../pipeline/model_files.py
      - ../../pipeline/models/devices.py
      - ../../pipeline/models/method.py
      - ../../pipeline/models/networks.py
      - ../../pipeline/output.py
      - ../../pipeline/parameters.py
      - ../../pipeline/report/colours.py
      - ../../pipeline/report/page.py
      - ../../pipeline/scores.py
      - ../../pipeline/segments.py
      - ../../pipeline/startup.py
      - ../../pipeline/states/archives.py
      - ../../pipeline/states/baselines.py
      - ../../pipeline/states/boxes.py
      - ../../pipeline/states/classifiers.py
      - ../../pipeline/states/clips.py
      - ../../pipeline/states/config.py
      - ../../pipeline/states/coupling.py
      - ../../pipeline/states/inputs.py
      - ../../pipeline/states/limits.py
      - ../../pipeline/states/linking.py
      - ../../pipeline/states/model.py
      - ../../pipeline/states/objective.py
      - ../../pipeline/states/oracles.py
      - ../../pipeline/states/page.py
      - ../../pipeline/states/precision.py
      - ../../pipeline/states/results.py
      - ../../pipeline/states/ridge.py
      - ../../pipeline/states/saved.py
      - ../../pipeline/states/sequences.py
      - ../../pipeline/states/solver.py
      - ../../pipeline/states/stills.py
      - ../../pipeline/states/synthetic.py
      - ../../pipeline/states/tracklets.py
      - ../../pipeline/states/truth.py
      - ../../pipeline/states/videos.py
      - ../../pipeline/states/workflow.py
      - ../../pipeline/threads.py
      - ../../pipeline/tracking.py
      - ../../pipeline/video/backbones.py
      - ../../pipeline/video/classify/clips.py
      - ../../pipeline/video/classify/config.py
      - ../../pipeline/video/classify/inputs.py
      - ../../pipeline/video/classify/model.py
      - ../../pipeline/video/classify/networks.py
      - ../../pipeline/video/clip_features.py
      - ../../pipeline/video/cnn_m.py
      - ../../pipeline/video/extract.py
      - ../../pipeline/video/features.py
      - ../../pipeline/video/files.py
      - ../../pipeline/video/flow.py
      - ../../pipeline/video/i3d.py
      - ../../pipeline/video/inflation.py
      - ../../pipeline/video/motion.py
      - ../../pipeline/video/reading.py
      - ../../pipeline/video/resnet.py
      - ../../pipeline/video/rows.py
      - ../../pipeline/video/track.py
      - ../../pipeline/video/tvl1.py
      - ../side.py
      - fit.py
      - generate.py
    params: [seed, data, clips, fit, extract]
    outs:
      - output/results
    metrics:
      - metrics.json:
          cache: false
