"""The built package, away from the checkout. benchmarks/install.py does the same with fresh dependencies."""

import json
import os
import subprocess
import sys
import zipfile

import pytest

pytestmark = pytest.mark.slow


def test_a_wheel_runs_the_demo_with_a_users_own_experiment(tmp_path, request):
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, request.config.rootpath]
    subprocess.run(build, check=True, capture_output=True)  # the wheel is made from the source archive
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    (tmp_path / "mine/experiment").mkdir(parents=True)
    (tmp_path / "mine/experiment/small.yaml").write_text(
        "# @package _global_\ndefaults: [demo, _self_]\nsystem: ebmt\ndata: {limit: 50, held_out_limit: 4}\n"
    )

    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        done = subprocess.run(
            [sys.executable, *arguments], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert python("-c", "from induce.run.config.shipped import CONF; print(CONF)").strip() == str(
        tmp_path / "site/induce/conf"
    )
    assert json.loads(python("-m", "induce.train", "--config-dir", "mine", "+experiment=small"))["table/chunks"]
    assert next(tmp_path.glob("outputs/*/report.html")).stat().st_size > 10_000
