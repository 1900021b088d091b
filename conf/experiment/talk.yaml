# @package _global_
# The experiments of Way, Gough and Groves: every system, both directions and three training sizes. Run it with -m.
defaults:
  - override /model: hiero

data:
  repeats: 0.2
tune:
  sentences: 500
hydra:
  sweep:
    subdir: reverse_${data.reverse}/limit_${data.limit}/${system}
  sweeper:
    params:
      data.reverse: false,true
      data.limit: 11000,22000,null
      system: scfg,word,phrase,phrase_ebmt,semi_hybrid,hybrid,ebmt,statistical_ebmt,fuzzy
