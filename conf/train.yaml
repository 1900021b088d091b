defaults:
  - train_schema
  - command
  - data: sample
  - model: em
  - _self_

decoder:
  beam: null  # 8 for a new run; one that is resumed keeps its own

hydra:
  # Microseconds keep apart the runs that start in the same second.
  run:
    dir: outputs/${now:%Y-%m-%d_%H-%M-%S_%f}
  sweep:
    dir: outputs/${now:%Y-%m-%d_%H-%M-%S_%f}
  help:
    header: |
      Induce labels from a parallel corpus, and translate with them. Start with +experiment=demo.
