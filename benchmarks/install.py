"""Install into new environments outside the checkout, from a built wheel and from a git URL, and run the demo in each.

python benchmarks/install.py [--torch torch==2.13.0] [--lowest]

--lowest installs the lowest version of each dependency but torch that pyproject.toml allows.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def lowest_versions() -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    wanted = project["dependencies"] + project["optional-dependencies"]["serve"]
    return [each.replace(">=", "==") for each in wanted if not each.startswith("torch")]


def try_install(requirements: list[str], torch: str) -> str:
    with tempfile.TemporaryDirectory() as name:
        home, began = Path(name), time.perf_counter()
        subprocess.run([sys.executable, "-m", "venv", home / "venv"], check=True)
        python = home / "venv" / ("Scripts" if os.name == "nt" else "bin") / "python"
        subprocess.run([python, "-m", "pip", "install", "--quiet", torch, *requirements], check=True)
        subprocess.run([python, "-c", "import tensorboard.main, induce.cli.server.running"], cwd=home, check=True)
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
    parser.add_argument("--lowest", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        subprocess.run([sys.executable, "-m", "build", "--outdir", name, ROOT], check=True, stdout=subprocess.DEVNULL)
        wheel = f"{next(Path(name).glob('*.whl'))}[serve]"
        sources = {"wheel": [wheel], "git URL": [f"induce[serve] @ git+{ROOT.as_uri()}"]}
        for kind, requirements in (
            {"wheel, at the lowest versions": [wheel, *lowest_versions()]} if args.lowest else sources
        ).items():
            print(f"From a {kind}: {try_install(requirements, args.torch)}", flush=True)


if __name__ == "__main__":
    main()
