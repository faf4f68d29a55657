# `make lock` keeps each stage's modules listed under deps, since DVC does not follow imports.
stages:
  generate:
    cmd: PYTHONPATH=../.. python -m stages.states.generate
    deps:
      - ../../pipeline/data/config.py
      - ../../pipeline/data/features/reader.py
      - ../../pipeline/data/features/table.py
      - ../../pipeline/data/features/text_table.py
      - ../../pipeline/data/features/windows.py
      - ../../pipeline/data/layout.py
      - ../../pipeline/data/text_layout.py
      - ../../pipeline/segments.py
      - ../../pipeline/states/archives.py
      - ../../pipeline/states/clips.py
      - ../../pipeline/states/limits.py
      - ../../pipeline/states/precision.py
      - ../../pipeline/states/synthetic.py
      - ../../pipeline/support/console.py
      - ../../pipeline/support/errors.py
      - ../../pipeline/support/files.py
      - ../../pipeline/support/parameters.py
      - ../../pipeline/support/startup.py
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
      - ../../pipeline/data/config.py
      - ../../pipeline/data/features/activity.py
      - ../../pipeline/data/features/extraction.py
      - ../../pipeline/data/features/orientation.py
      - ../../pipeline/data/features/reader.py
      - ../../pipeline/data/features/store.py
      - ../../pipeline/data/features/table.py
      - ../../pipeline/data/features/text_table.py
      - ../../pipeline/data/features/unlabelled.py
      - ../../pipeline/data/features/windows.py
      - ../../pipeline/data/labels/formats/annotation.py
      - ../../pipeline/data/labels/formats/tables.py
      - ../../pipeline/data/layout.py
      - ../../pipeline/data/recording_names.py
      - ../../pipeline/data/rows.py
      - ../../pipeline/data/text_layout.py
      - ../../pipeline/data/time_axis.py
      - ../../pipeline/nn/devices.py
      - ../../pipeline/nn/weights.py
      - ../../pipeline/report/colours.py
      - ../../pipeline/report/page.py
      - ../../pipeline/segments.py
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
      - ../../pipeline/states/sequences.py
      - ../../pipeline/states/solver.py
      - ../../pipeline/states/stills.py
      - ../../pipeline/states/stored_model.py
      - ../../pipeline/states/synthetic.py
      - ../../pipeline/states/tracklets.py
      - ../../pipeline/states/true_states.py
      - ../../pipeline/states/videos.py
      - ../../pipeline/states/workflow.py
      - ../../pipeline/support/console.py
      - ../../pipeline/support/errors.py
      - ../../pipeline/support/files.py
      - ../../pipeline/support/jobs.py
      - ../../pipeline/support/model_files.py
      - ../../pipeline/support/output.py
      - ../../pipeline/support/parameters.py
      - ../../pipeline/support/resources.py
      - ../../pipeline/support/startup.py
      - ../../pipeline/support/threads.py
      - ../../pipeline/tracking/links.py
      - ../../pipeline/tracking/models.py
      - ../../pipeline/tracking/moving.py
      - ../../pipeline/tracking/records.py
      - ../../pipeline/tracking/store.py
      - ../../pipeline/tracking/tracker.py
      - ../../pipeline/video/backbones.py
      - ../../pipeline/video/clip_features.py
      - ../../pipeline/video/config.py
      - ../../pipeline/video/extract.py
      - ../../pipeline/video/features.py
      - ../../pipeline/video/files.py
      - ../../pipeline/video/flow.py
      - ../../pipeline/video/motion.py
      - ../../pipeline/video/reading.py
      - ../../pipeline/video/resnet.py
      - ../../pipeline/video/rows.py
      - ../../pipeline/video/streams/cnn_m.py
      - ../../pipeline/video/streams/design.py
      - ../../pipeline/video/streams/i3d.py
      - ../../pipeline/video/streams/inflation.py
      - ../../pipeline/video/streams/inputs.py
      - ../../pipeline/video/streams/model.py
      - ../../pipeline/video/streams/moments.py
      - ../../pipeline/video/streams/networks.py
      - ../../pipeline/video/track.py
      - ../../pipeline/video/tvl1.py
      - ../command.py
      - ../side.py
      - fit.py
      - generate.py
    params: [seed, data, clips, fit, extract]
    outs:
      - output/results
    metrics:
      - metrics.json:
          cache: false
