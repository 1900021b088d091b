defaults: [base_pcfg, _self_]
_target_: induce.cluster.pcfg.model.Pcfg
name: pcfg
iterations: 20
held_out: false
