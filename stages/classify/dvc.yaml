# `make lock` keeps each stage's modules listed under deps, since DVC does not follow imports.
stages:
  generate:
    cmd: PYTHONPATH=../.. python -m stages.classify.generate
    deps:
      - ../../pipeline/config.py
      - ../../pipeline/console.py
      - ../../pipeline/errors.py
      - ../../pipeline/files.py
      - ../../pipeline/parameters.py
      - ../../pipeline/startup.py
      - ../../pipeline/video/classify/config.py
      - ../../pipeline/video/classify/demo.py
      - ../../pipeline/video/reading.py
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
      - ../../pipeline/config.py
      - ../../pipeline/console.py
      - ../../pipeline/data/layout.py
      - ../../pipeline/errors.py
      - ../../pipeline/files.py
      - ../../pipeline/jobs.py
      - ../../pipeline/model_files.py
      - ../../pipeline/models/descent.py
      - ../../pipeline/models/devices.py
      - ../../pipeline/models/method.py
      - ../../pipeline/models/networks.py
      - ../../pipeline/output.py
      - ../../pipeline/parameters.py
      - ../../pipeline/scores.py
      - ../../pipeline/segments.py
      - ../../pipeline/startup.py
      - ../../pipeline/tracking.py
      - ../../pipeline/video/backbones.py
      - ../../pipeline/video/classify/clips.py
      - ../../pipeline/video/classify/config.py
      - ../../pipeline/video/classify/folders.py
      - ../../pipeline/video/classify/inputs.py
      - ../../pipeline/video/classify/model.py
      - ../../pipeline/video/classify/networks.py
      - ../../pipeline/video/classify/scoring.py
      - ../../pipeline/video/classify/testing.py
      - ../../pipeline/video/classify/training.py
      - ../../pipeline/video/classify/workflow.py
      - ../../pipeline/video/cnn_m.py
      - ../../pipeline/video/files.py
      - ../../pipeline/video/flow.py
      - ../../pipeline/video/i3d.py
      - ../../pipeline/video/inflation.py
      - ../../pipeline/video/reading.py
      - ../../pipeline/video/resnet.py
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
      - ../../pipeline/config.py
      - ../../pipeline/console.py
      - ../../pipeline/data/layout.py
      - ../../pipeline/errors.py
      - ../../pipeline/files.py
      - ../../pipeline/model_files.py
      - ../../pipeline/models/devices.py
      - ../../pipeline/models/method.py
      - ../../pipeline/models/networks.py
      - ../../pipeline/parameters.py
      - ../../pipeline/scores.py
      - ../../pipeline/segments.py
      - ../../pipeline/startup.py
      - ../../pipeline/tracking.py
      - ../../pipeline/video/backbones.py
      - ../../pipeline/video/classify/clips.py
      - ../../pipeline/video/classify/config.py
      - ../../pipeline/video/classify/folders.py
      - ../../pipeline/video/classify/inputs.py
      - ../../pipeline/video/classify/model.py
      - ../../pipeline/video/classify/networks.py
      - ../../pipeline/video/classify/scoring.py
      - ../../pipeline/video/classify/testing.py
      - ../../pipeline/video/cnn_m.py
      - ../../pipeline/video/files.py
      - ../../pipeline/video/flow.py
      - ../../pipeline/video/i3d.py
      - ../../pipeline/video/inflation.py
      - ../../pipeline/video/reading.py
      - ../../pipeline/video/resnet.py
      - ../../pipeline/video/tvl1.py
      - ../side.py
      - common.py
      - evaluate.py
    metrics:
      - metrics.json:
          cache: false
