"""What TensorBoard's own server makes of a sweep."""

import http.client
import json
import re
import shutil
import subprocess
import sys
from contextlib import closing
from urllib.parse import urlencode

import pytest

from induce.report.board import Board

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def ask(hostile_sweep, tmp_path_factory):
    home = tmp_path_factory.mktemp("board")
    shutil.copytree(hostile_sweep, home / "outputs")
    with closing(Board(home / "outputs/notes")) as board:
        board.text("lines", ["one\r\r*two*"])
    line = [sys.executable, "-m", "tensorboard.main", "--logdir", "outputs", "--host", "127.0.0.1", "--port", "0"]
    # The default loader serves half-loaded runs, and would need polling for each.
    with subprocess.Popen(
        [*line, "--load_fast=false", "--reload_interval=0"], cwd=home, stderr=subprocess.PIPE, text=True
    ) as server:
        port = next(int(found[1]) for said in server.stderr if (found := re.search(r"127.0.0.1:(\d+)", said)))

        def get(plugin, page, **query):
            with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
                connection.request("GET", f"/data/plugin/{plugin}/{page}?{urlencode(query)}")
                text = connection.getresponse().read().decode()
            return text if page == "metadata" else json.loads(text)

        yield get
        server.kill()


def test_the_hparams_table_has_every_run_and_every_models_keys(ask):
    types = {column["name"]: column["type"] for column in ask("hparams", "experiment", request={})["hparamInfos"]}
    assert {types[key] for key in ("model.sigma", "model.phrase_prior", "data.limit")} == {"DATA_TYPE_FLOAT64"}
    request = json.dumps({"allowedStatuses": ["STATUS_SUCCESS", "STATUS_UNKNOWN"], "sliceSize": 10})
    groups = ask("hparams", "session_groups", request=request)["sessionGroups"]
    tags = [{metric["name"]["tag"] for metric in group["metricValues"]} for group in groups]
    assert len(groups) == 5 and sum("test/bleu" in each for each in tags) == 4


def test_curves_heat_map_and_projector_are_there(ask):
    run, scalars = "em/tensorboard", ask("scalars", "tags")
    assert "tune/bleu" in scalars[run] and "cluster/objective" in scalars[f"{run}/restart_1"]
    assert "labels against categories" in ask("images", "tags")[run]
    [embedding] = ask("projector", "info", run=run)["embeddings"]
    rows = ask("projector", "metadata", run=run, name=embedding["tensorName"])
    assert len(rows.splitlines()) - 1 == embedding["tensorShape"][0] and "\n =1+1\tX" in rows


def test_text_stays_text(ask):
    for tag in ("clusters", "translations"):
        [shown] = ask("text", "text", run="em/tensorboard", tag=f"{tag}/text_summary")
        assert "&lt;script&gt;throw`ran`" in shown["text"] and "_x_&amp;amp;" in shown["text"]
    assert "*two*" in ask("text", "text", run="notes", tag="lines/text_summary")[0]["text"]
