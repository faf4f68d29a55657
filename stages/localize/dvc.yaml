# `make lock` keeps each stage's modules listed under deps, since DVC does not follow imports.
stages:
  generate:
    cmd: PYTHONPATH=../.. python -m stages.localize.generate
    deps:
      - ../../pipeline/data/config.py
      - ../../pipeline/localization/config.py
      - ../../pipeline/localization/demo.py
      - ../../pipeline/localization/intervals.py
      - ../../pipeline/segments.py
      - ../../pipeline/support/console.py
      - ../../pipeline/support/errors.py
      - ../../pipeline/support/files.py
      - ../../pipeline/support/parameters.py
      - ../../pipeline/support/resources.py
      - ../../pipeline/support/startup.py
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
      - ../../pipeline/data/labels/formats/activitynet.py
      - ../../pipeline/data/labels/formats/annotation.py
      - ../../pipeline/data/labels/formats/audacity.py
      - ../../pipeline/data/labels/formats/breakfast.py
      - ../../pipeline/data/labels/formats/elan.py
      - ../../pipeline/data/labels/formats/frame_list.py
      - ../../pipeline/data/labels/formats/reader.py
      - ../../pipeline/data/labels/formats/tables.py
      - ../../pipeline/data/labels/formats/webvtt.py
      - ../../pipeline/data/labels/labelled.py
      - ../../pipeline/data/layout.py
      - ../../pipeline/data/recording_names.py
      - ../../pipeline/data/rows.py
      - ../../pipeline/data/text_layout.py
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
      - ../../pipeline/localization/stored_localizer.py
      - ../../pipeline/localization/tags.py
      - ../../pipeline/localization/training.py
      - ../../pipeline/localization/true_intervals.py
      - ../../pipeline/localization/workflow.py
      - ../../pipeline/nn/devices.py
      - ../../pipeline/nn/training_loop.py
      - ../../pipeline/nn/weights.py
      - ../../pipeline/report/colours.py
      - ../../pipeline/report/page.py
      - ../../pipeline/segments.py
      - ../../pipeline/support/console.py
      - ../../pipeline/support/errors.py
      - ../../pipeline/support/files.py
      - ../../pipeline/support/model_files.py
      - ../../pipeline/support/output.py
      - ../../pipeline/support/parameters.py
      - ../../pipeline/support/resources.py
      - ../../pipeline/support/startup.py
      - ../../pipeline/support/threads.py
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
      - ../../pipeline/data/labels/formats/activitynet.py
      - ../../pipeline/data/labels/formats/annotation.py
      - ../../pipeline/data/labels/formats/audacity.py
      - ../../pipeline/data/labels/formats/breakfast.py
      - ../../pipeline/data/labels/formats/elan.py
      - ../../pipeline/data/labels/formats/frame_list.py
      - ../../pipeline/data/labels/formats/reader.py
      - ../../pipeline/data/labels/formats/tables.py
      - ../../pipeline/data/labels/formats/webvtt.py
      - ../../pipeline/data/labels/labelled.py
      - ../../pipeline/data/layout.py
      - ../../pipeline/data/recording_names.py
      - ../../pipeline/data/rows.py
      - ../../pipeline/data/text_layout.py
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
      - ../../pipeline/localization/stored_localizer.py
      - ../../pipeline/localization/tags.py
      - ../../pipeline/localization/training.py
      - ../../pipeline/localization/true_intervals.py
      - ../../pipeline/localization/workflow.py
      - ../../pipeline/nn/devices.py
      - ../../pipeline/nn/training_loop.py
      - ../../pipeline/nn/weights.py
      - ../../pipeline/report/colours.py
      - ../../pipeline/report/page.py
      - ../../pipeline/segments.py
      - ../../pipeline/support/console.py
      - ../../pipeline/support/errors.py
      - ../../pipeline/support/files.py
      - ../../pipeline/support/model_files.py
      - ../../pipeline/support/output.py
      - ../../pipeline/support/parameters.py
      - ../../pipeline/support/resources.py
      - ../../pipeline/support/startup.py
      - ../../pipeline/support/threads.py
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
      - ../../pipeline/data/config.py
      - ../../pipeline/data/features/orientation.py
      - ../../pipeline/data/labels/formats/activitynet.py
      - ../../pipeline/data/labels/formats/annotation.py
      - ../../pipeline/data/labels/formats/audacity.py
      - ../../pipeline/data/labels/formats/breakfast.py
      - ../../pipeline/data/labels/formats/elan.py
      - ../../pipeline/data/labels/formats/frame_list.py
      - ../../pipeline/data/labels/formats/reader.py
      - ../../pipeline/data/labels/formats/tables.py
      - ../../pipeline/data/labels/formats/webvtt.py
      - ../../pipeline/data/labels/labelled.py
      - ../../pipeline/data/layout.py
      - ../../pipeline/data/recording_names.py
      - ../../pipeline/data/rows.py
      - ../../pipeline/data/text_layout.py
      - ../../pipeline/localization/config.py
      - ../../pipeline/localization/evaluation.py
      - ../../pipeline/localization/interval_files.py
      - ../../pipeline/localization/intervals.py
      - ../../pipeline/localization/precision.py
      - ../../pipeline/localization/true_intervals.py
      - ../../pipeline/segments.py
      - ../../pipeline/support/console.py
      - ../../pipeline/support/errors.py
      - ../../pipeline/support/files.py
      - ../../pipeline/support/parameters.py
      - ../../pipeline/support/resources.py
      - ../../pipeline/support/startup.py
      - ../../pipeline/tracking.py
      - ../side.py
      - common.py
      - evaluate.py
    metrics:
      - metrics.json:
          cache: false
