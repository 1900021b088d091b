defaults:
  - train_schema
  - command
  - data: sample
  - model: em
  - _self_

hydra:
  # Microseconds keep apart the runs that start in the same second.
  run:
    dir: outputs/${now:%Y-%m-%d_%H-%M-%S_%f}
  sweep:
    dir: outputs/${now:%Y-%m-%d_%H-%M-%S_%f}
  callbacks:
    sweep_start: {_target_: induce.cli.sweeps.SweepStart}
    search_ranking: {_target_: induce.cli.search_ranking.SearchRanking}
  help:
    header: |
      Induce labels from a parallel corpus, and translate with them. Start with +experiment=demo.
