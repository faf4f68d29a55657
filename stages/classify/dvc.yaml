# `make lock` keeps each stage's modules listed under deps, since DVC does not follow imports.
stages:
  generate:
    cmd: PYTHONPATH=../.. python -m stages.classify.generate
    deps:
      - ../../pipeline/classify/config.py
      - ../../pipeline/classify/demo.py
      - ../../pipeline/support/console.py
      - ../../pipeline/support/errors.py
      - ../../pipeline/support/files.py
      - ../../pipeline/support/gpu_memory.py
      - ../../pipeline/support/parameters.py
      - ../../pipeline/support/resources.py
      - ../../pipeline/support/startup.py
      - ../../pipeline/support/yaml_text.py
      - ../../pipeline/video/config.py
      - ../../pipeline/video/reading.py
      - ../../pipeline/video/streams/design.py
      - ../../pipeline/video/writing.py
      - common.py
      - generate.py
    outs: [output/demo]

  train:
    cmd: PYTHONPATH=../.. python -m stages.classify.train
    params: [data, seed, model, train, test]
    deps:
      - ${data.clips}
      - ${train.weights}
      - output/demo
      - ../../pipeline/classify/clips.py
      - ../../pipeline/classify/config.py
      - ../../pipeline/classify/folders.py
      - ../../pipeline/classify/scoring.py
      - ../../pipeline/classify/testing.py
      - ../../pipeline/classify/training.py
      - ../../pipeline/classify/workflow.py
      - ../../pipeline/data/features/headings.py
      - ../../pipeline/data/file_kinds.py
      - ../../pipeline/data/labels/files.py
      - ../../pipeline/data/layout.py
      - ../../pipeline/data/listing.py
      - ../../pipeline/data/result_tables.py
      - ../../pipeline/data/rows.py
      - ../../pipeline/data/text_layout.py
      - ../../pipeline/nn/devices.py
      - ../../pipeline/nn/training_loop.py
      - ../../pipeline/nn/weights.py
      - ../../pipeline/segments.py
      - ../../pipeline/support/console.py
      - ../../pipeline/support/errors.py
      - ../../pipeline/support/files.py
      - ../../pipeline/support/gpu_memory.py
      - ../../pipeline/support/jobs.py
      - ../../pipeline/support/model_files.py
      - ../../pipeline/support/output.py
      - ../../pipeline/support/parameters.py
      - ../../pipeline/support/resources.py
      - ../../pipeline/support/startup.py
      - ../../pipeline/support/yaml_text.py
      - ../../pipeline/video/backbones.py
      - ../../pipeline/video/config.py
      - ../../pipeline/video/files.py
      - ../../pipeline/video/flow.py
      - ../../pipeline/video/reading.py
      - ../../pipeline/video/resnet.py
      - ../../pipeline/video/streams/cnn_m.py
      - ../../pipeline/video/streams/design.py
      - ../../pipeline/video/streams/i3d.py
      - ../../pipeline/video/streams/inflation.py
      - ../../pipeline/video/streams/inputs.py
      - ../../pipeline/video/streams/model.py
      - ../../pipeline/video/streams/moments.py
      - ../../pipeline/video/streams/networks.py
      - ../../pipeline/video/tvl1.py
      - ../side.py
      - common.py
      - train.py
    outs: [output/model]

  evaluate:
    cmd: PYTHONPATH=../.. python -m stages.classify.evaluate
    params: [data, test]
    deps:
      - ${data.clips}
      - output/demo
      - output/model
      - ../../pipeline/classify/clips.py
      - ../../pipeline/classify/config.py
      - ../../pipeline/classify/folders.py
      - ../../pipeline/classify/scoring.py
      - ../../pipeline/classify/testing.py
      - ../../pipeline/data/features/headings.py
      - ../../pipeline/data/file_kinds.py
      - ../../pipeline/data/labels/files.py
      - ../../pipeline/data/layout.py
      - ../../pipeline/data/listing.py
      - ../../pipeline/data/result_tables.py
      - ../../pipeline/data/rows.py
      - ../../pipeline/data/text_layout.py
      - ../../pipeline/nn/devices.py
      - ../../pipeline/nn/weights.py
      - ../../pipeline/segments.py
      - ../../pipeline/support/console.py
      - ../../pipeline/support/errors.py
      - ../../pipeline/support/files.py
      - ../../pipeline/support/gpu_memory.py
      - ../../pipeline/support/model_files.py
      - ../../pipeline/support/output.py
      - ../../pipeline/support/parameters.py
      - ../../pipeline/support/resources.py
      - ../../pipeline/support/startup.py
      - ../../pipeline/support/yaml_text.py
      - ../../pipeline/video/backbones.py
      - ../../pipeline/video/config.py
      - ../../pipeline/video/files.py
      - ../../pipeline/video/flow.py
      - ../../pipeline/video/reading.py
      - ../../pipeline/video/resnet.py
      - ../../pipeline/video/streams/cnn_m.py
      - ../../pipeline/video/streams/design.py
      - ../../pipeline/video/streams/i3d.py
      - ../../pipeline/video/streams/inflation.py
      - ../../pipeline/video/streams/inputs.py
      - ../../pipeline/video/streams/model.py
      - ../../pipeline/video/streams/moments.py
      - ../../pipeline/video/streams/networks.py
      - ../../pipeline/video/tvl1.py
      - ../side.py
      - common.py
      - evaluate.py
    metrics:
      - metrics.json:
          cache: false
