# @package _global_
defaults: [/model/base_agree_language@model, _self_]
model:
  _target_: induce.cluster.agreement.AgreeLanguage
  name: agree_language
graph:
  side: both
