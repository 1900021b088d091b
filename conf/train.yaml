defaults:
  - train_schema
  - command
  - data: sample
  - model: em
  - _self_

decoder:  # A new run takes the defaults of docs/config.md, and one that is resumed keeps its own.
  beam: null
  distortion_limit: null

hydra:
  # Microseconds keep apart the runs that start in the same second.
  run:
    dir: outputs/${now:%Y-%m-%d_%H-%M-%S_%f}
  sweep:
    dir: outputs/${now:%Y-%m-%d_%H-%M-%S_%f}
  callbacks:
    sweep_start: {_target_: induce.cli.sweeps.SweepStart}
  help:
    header: |
      Induce labels from a parallel corpus, and translate with them. Start with +experiment=demo.
