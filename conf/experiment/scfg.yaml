# @package _global_
system: scfg
