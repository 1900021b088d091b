# @package _global_
# Trees for any language, from its text alone: the consensus of many small grammars, learnt by a large one.
defaults:
  - override /model: pcfg

model:
  clusters: 128
  restarts: 12
  steps: 2000
stop_after: labels
