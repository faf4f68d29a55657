# `make lock` keeps each stage's modules listed under deps, since DVC does not follow imports.
stages:
  generate:
    cmd: PYTHONPATH=../.. python -m stages.localize.generate
    deps:
      - ../../pipeline/config.py
      - ../../pipeline/console.py
      - ../../pipeline/errors.py
      - ../../pipeline/files.py
      - ../../pipeline/localization/config.py
      - ../../pipeline/localization/demo.py
      - ../../pipeline/localization/intervals.py
      - ../../pipeline/parameters.py
      - ../../pipeline/segments.py
      - ../../pipeline/startup.py
      - common.py
      - generate.py
    outs: [output/demo]

  train:
    cmd: PYTHONPATH=../.. python -m stages.localize.train
    params: [paths.train, paths.tags, seed, data, tags, model, train]
    deps:
      - ${paths.train}
      - ${paths.tags}
      - output/demo
      - ../../pipeline/config.py
      - ../../pipeline/console.py
      - ../../pipeline/data/activity.py
      - ../../pipeline/data/annotations/activitynet.py
      - ../../pipeline/data/annotations/annotation.py
      - ../../pipeline/data/annotations/audacity.py
      - ../../pipeline/data/annotations/breakfast.py
      - ../../pipeline/data/annotations/elan.py
      - ../../pipeline/data/annotations/frame_list.py
      - ../../pipeline/data/annotations/reader.py
      - ../../pipeline/data/annotations/tables.py
      - ../../pipeline/data/annotations/webvtt.py
      - ../../pipeline/data/extraction.py
      - ../../pipeline/data/features.py
      - ../../pipeline/data/labels.py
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
      - ../../pipeline/localization/batches.py
      - ../../pipeline/localization/config.py
      - ../../pipeline/localization/detection.py
      - ../../pipeline/localization/exports.py
      - ../../pipeline/localization/interval_files.py
      - ../../pipeline/localization/intervals.py
      - ../../pipeline/localization/localizer.py
      - ../../pipeline/localization/losses.py
      - ../../pipeline/localization/negatives.py
      - ../../pipeline/localization/network.py
      - ../../pipeline/localization/recordings.py
      - ../../pipeline/localization/saved.py
      - ../../pipeline/localization/tags.py
      - ../../pipeline/localization/training.py
      - ../../pipeline/localization/truth.py
      - ../../pipeline/localization/workflow.py
      - ../../pipeline/model_files.py
      - ../../pipeline/models/descent.py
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
      - ../../pipeline/threads.py
      - ../../pipeline/tracking.py
      - ../side.py
      - common.py
      - train.py
    outs: [output/model]

  predict:
    cmd: PYTHONPATH=../.. python -m stages.localize.predict
    params: [paths.train, paths.test, data, detect]
    deps:
      - ${paths.train}
      - ${paths.test}
      - output/demo
      - output/model
      - ../../pipeline/report/templates/base.html
      - ../../pipeline/report/templates/common.js
      - ../../pipeline/report/templates/localize.html
      - ../../pipeline/report/templates/localize.js
      - ../../pipeline/report/templates/page.css
      - ../../pipeline/report/templates/timeline.html
      - ../../pipeline/report/templates/timeline.js
      - ../../pipeline/config.py
      - ../../pipeline/console.py
      - ../../pipeline/data/activity.py
      - ../../pipeline/data/annotations/activitynet.py
      - ../../pipeline/data/annotations/annotation.py
      - ../../pipeline/data/annotations/audacity.py
      - ../../pipeline/data/annotations/breakfast.py
      - ../../pipeline/data/annotations/elan.py
      - ../../pipeline/data/annotations/frame_list.py
      - ../../pipeline/data/annotations/reader.py
      - ../../pipeline/data/annotations/tables.py
      - ../../pipeline/data/annotations/webvtt.py
      - ../../pipeline/data/extraction.py
      - ../../pipeline/data/features.py
      - ../../pipeline/data/labels.py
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
      - ../../pipeline/localization/batches.py
      - ../../pipeline/localization/config.py
      - ../../pipeline/localization/detection.py
      - ../../pipeline/localization/exports.py
      - ../../pipeline/localization/interval_files.py
      - ../../pipeline/localization/intervals.py
      - ../../pipeline/localization/localizer.py
      - ../../pipeline/localization/losses.py
      - ../../pipeline/localization/negatives.py
      - ../../pipeline/localization/network.py
      - ../../pipeline/localization/recordings.py
      - ../../pipeline/localization/saved.py
      - ../../pipeline/localization/tags.py
      - ../../pipeline/localization/training.py
      - ../../pipeline/localization/truth.py
      - ../../pipeline/localization/workflow.py
      - ../../pipeline/model_files.py
      - ../../pipeline/models/descent.py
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
      - ../../pipeline/threads.py
      - ../../pipeline/tracking.py
      - ../side.py
      - common.py
      - predict.py
    outs: [output/detections]

  evaluate:
    cmd: PYTHONPATH=../.. python -m stages.localize.evaluate
    params: [paths.annotations, evaluate]
    deps:
      - ${paths.annotations}
      - output/demo
      - output/detections
      - ../../pipeline/config.py
      - ../../pipeline/console.py
      - ../../pipeline/data/annotations/activitynet.py
      - ../../pipeline/data/annotations/annotation.py
      - ../../pipeline/data/annotations/audacity.py
      - ../../pipeline/data/annotations/breakfast.py
      - ../../pipeline/data/annotations/elan.py
      - ../../pipeline/data/annotations/frame_list.py
      - ../../pipeline/data/annotations/reader.py
      - ../../pipeline/data/annotations/tables.py
      - ../../pipeline/data/annotations/webvtt.py
      - ../../pipeline/data/labels.py
      - ../../pipeline/data/layout.py
      - ../../pipeline/data/orientation.py
      - ../../pipeline/data/recording_names.py
      - ../../pipeline/data/rows.py
      - ../../pipeline/data/text_layout.py
      - ../../pipeline/errors.py
      - ../../pipeline/files.py
      - ../../pipeline/localization/config.py
      - ../../pipeline/localization/evaluation.py
      - ../../pipeline/localization/interval_files.py
      - ../../pipeline/localization/intervals.py
      - ../../pipeline/localization/precision.py
      - ../../pipeline/localization/truth.py
      - ../../pipeline/parameters.py
      - ../../pipeline/segments.py
      - ../../pipeline/startup.py
      - ../../pipeline/tracking.py
      - ../side.py
      - common.py
      - evaluate.py
    metrics:
      - metrics.json:
          cache: false
