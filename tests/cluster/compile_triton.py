"""Run without Triton's interpreter: compile each variant of each program for sm_80 and sm_90, and read the code."""

import re
import subprocess
import sys
from pathlib import Path

import triton
from triton.backends.compiler import GPUTarget

from induce.cluster.kernels.gpu import tile_shape
from induce.cluster.kernels.gpu_projection import node_shape
from induce.cluster.kernels.node_program import project_node
from induce.cluster.kernels.tiles import tile

TYPES = {
    "tile": "*i32 *fp32 *i32 *i32 *fp32 *fp32 *fp64 *fp64 *fp64 *i32 i32 i32 i32 i32 i32 i32 i32",
    "project_node": "*i64 *i64 *fp64 *fp64 *fp64 *fp32 *fp32 *fp64 *fp64 *fp64 i32 i32 i32 i32",
}
CUOBJDUMP = Path(triton.__file__).parent / "backends/nvidia/bin/cuobjdump"


def check(program, constants, capability, cubin):
    # Nothing but these constants makes a variant, so a launch runs the very code that is compiled here.
    assert all(parameter.is_constexpr or parameter.do_not_specialize for parameter in program.params)
    options = {"num_warps": constants.pop("num_warps")}
    types = TYPES[program.__name__].split() + ["constexpr"] * len(constants)
    source = triton.compiler.ASTSource(program, dict(zip(program.arg_names, types, strict=True)), constants)
    built = triton.compile(source, target=GPUTarget("cuda", capability, 32), options=options)
    assert f"sm_{capability}" in built.asm["ptx"]
    assert built.metadata.shared <= 163 * 1024, "sm_80 has no more shared memory"
    offsets = [line for line in built.asm["ttir"].splitlines() if "arith.muli" in line]
    assert offsets and all("i64" in line for line in offsets), "a 32-bit product would overflow past 2^31"

    cubin.write_bytes(built.asm["cubin"])
    usage = subprocess.run([CUOBJDUMP, "-res-usage", cubin], capture_output=True, text=True, check=True).stdout
    registers, stack = map(int, re.search(r"REG:(\d+) STACK:(\d+)", usage).groups())
    print(f"sm_{capability} {program.__name__} {constants}: {registers} registers, {stack} bytes spilled", flush=True)
    assert constants["WIDTH"] > 256 or not stack, f"{program.__name__} spills with {constants} on sm_{capability}"


cubin = Path(sys.argv[1], "program.cubin")
for capability, widths in ((80, (16, 32, 64, 128, 256, 1024)), (90, (16, 32, 64, 128, 256))):
    for clusters in widths:
        for either in (False, True):
            check(tile, tile_shape(clusters) | {"DESCRIBE": either}, capability, cubin)
            check(project_node, node_shape(clusters, large=either), capability, cubin)
