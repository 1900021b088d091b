# @package _global_
system: ebmt
