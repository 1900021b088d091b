# @package _global_
# A first look at a new corpus: part of it, untuned weights, and the results in the log.
defaults:
  - override /model: best_labels

data:
  limit: 30000
  held_out_limit: 100
grammar:
  labels: soft
tune:
  rounds: 0
  nbest: 1
rescoring:
  models: []
show: 10
