defaults: [base_model, _self_]
_target_: induce.cluster.em.EM
name: em
