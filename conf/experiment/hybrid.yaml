# @package _global_
system: hybrid
