# @package _global_
# Optuna's own default ends the sweep at the first failed job.
defaults: [/hydra/sweeper/optuna@hydra.sweeper, _self_]
objective: dev/bleu
hydra:
  sweeper:
    direction: maximize
    max_failure_rate: 1.0
    n_jobs: 1
