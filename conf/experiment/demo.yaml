# @package _global_
# The whole pipeline on the synthetic sample.
defaults:
  - override /data: sample
  - override /model: em

model:
  clusters: 12
  restarts: 4
show: 5
tune:
  rounds: 2
  nbest: 30
