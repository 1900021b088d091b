defaults: [base_vb, _self_]
_target_: induce.cluster.vb.VB
name: vb
