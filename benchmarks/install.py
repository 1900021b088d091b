"""Install into new environments outside the checkout, from a built wheel and from a git URL, and run the demo in each.

python benchmarks/install.py [--torch torch==2.13.0]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def try_install(requirement: str, torch: str) -> str:
    with tempfile.TemporaryDirectory() as name:
        home, began = Path(name), time.perf_counter()
        subprocess.run([sys.executable, "-m", "venv", home / "venv"], check=True)
        python = home / "venv" / ("Scripts" if os.name == "nt" else "bin") / "python"
        subprocess.run([python, "-m", "pip", "install", "--quiet", torch, requirement], check=True)
        installed = time.perf_counter()
        (home / "mine/experiment").mkdir(parents=True)
        (home / "mine/experiment/own.yaml").write_text("# @package _global_\ndefaults: [demo, _self_]\nseed: 2\n")
        scores, seconds = [], []
        for arguments in (["+experiment=demo"], ["--config-dir", "mine", "+experiment=own", "data.alignment=auto"]):
            line = [python, "-m", "induce.train", *arguments]
            scores.append(
                json.loads(subprocess.run(line, cwd=home, stdout=subprocess.PIPE, check=True).stdout)["test/bleu"]
            )
            seconds.append(time.perf_counter() - installed)
    return f"installed in {installed - began:.0f} s, demo in {seconds[0]:.0f} s; BLEU {scores[0]:.1f}, {scores[1]:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--torch", default="torch==2.13.0")
    torch = parser.parse_args().torch
    with tempfile.TemporaryDirectory() as name:
        subprocess.run([sys.executable, "-m", "build", "--outdir", name, ROOT], check=True, stdout=subprocess.DEVNULL)
        sources = {"wheel": str(next(Path(name).glob("*.whl"))), "git URL": f"git+{ROOT.as_uri()}"}
        for kind, requirement in sources.items():
            print(f"From a {kind}: {try_install(requirement, torch)}", flush=True)


if __name__ == "__main__":
    main()
