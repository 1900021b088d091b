# @package _global_
system: statistical_ebmt
