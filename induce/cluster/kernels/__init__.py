"""The E-step that the graph models share, implemented once for each kind of device.

interface.py    what a kernel computes; start here
reference.py    in plain torch, which the tests hold the others to
fused.py        on a CPU, with its compiled loops in loops.py and dirichlet.py, on the vectors of simd.py
gpu.py          in Triton, with its program in tiles.py, compiled and launched by launching.py
streamed.py     any of those, for a graph that is larger than the device

Posterior regularisation's projection comes in the same three forms.

projection.py           in plain torch
fused_projection.py     on a CPU; fused_solver.py puts the rest of that E-step around it
gpu_projection.py       in Triton, with its program in node_program.py
"""
