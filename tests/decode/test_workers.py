import os
import pickle
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

from induce.decode.packing import packed
from induce.decode.workers import Workers
from induce.errors import InputError
from induce.formats.storage.mapped import MappedArrays, write_mapped


def test_mapped_arrays_go_by_name_unless_the_other_process_cannot_have_their_files(tmp_path):
    table = np.arange(60_000).reshape(3, -1)
    write_mapped(tmp_path / "index", {"table": table, "columns": np.asfortranarray(table)})
    arrays = MappedArrays(tmp_path / "index")
    views = [arrays["table"][1:, ::-2], arrays["columns"][2], arrays["table"][:0], arrays]

    def check(message):
        *found, whole = pickle.loads(message)
        assert all(map(np.array_equal, [*found, whole["table"]], [table[1:, ::-2], table[2], table[:0], table]))

    by_name, copied = packed(views), packed(views, shares_files=False)
    assert len(by_name) < 2000
    check(by_name)
    (tmp_path / "index").rename(tmp_path / "gone")
    check(copied)
    check(packed(views))


def test_workers_last_and_keep_the_order_of_the_jobs():
    workers, work = Workers(10), lambda shared, job: (shared + job, os.getpid())
    first, second = (list(workers.map(work, range(7), 2)) for _ in range(2))
    assert [result for result, _ in first] == list(range(10, 17))
    processes = {process for _, process in first}
    assert len(processes) == 2 and processes == {process for _, process in second}
    del workers
    assert not any(map(psutil.pid_exists, processes))


@pytest.mark.parametrize("ending", ["error", "killed", "abandoned"])
def test_no_worker_outlasts_a_map_that_does_not_end(ending):
    def work(ending, job):
        if job == "last" and ending == "killed":
            os.kill(os.getpid(), signal.SIGKILL)
        if job == "last" and ending == "error":
            raise InputError("a fault")
        return os.getpid()

    workers = Workers(ending)
    processes = list(workers.map(work, "ab", 2))
    results = workers.map(work, ["first", "last"], 2)
    if ending == "abandoned":
        next(results)
        del results
    else:
        with pytest.raises(InputError if ending == "error" else ChildProcessError, match=r"a fault|fewer workers"):
            list(results)
    assert not any(map(psutil.pid_exists, processes))


def test_one_worker_answers_calls_after_an_error_and_is_replaced_once_it_is_killed():
    def work(_, job):
        if job == "killed":
            os.kill(os.getpid(), signal.SIGKILL)
        if job == "error":
            raise InputError("a fault")
        return os.getpid()

    workers = Workers(None)
    first = workers.call(work, "")
    with pytest.raises(InputError, match="a fault"):
        workers.call(work, "error")
    assert workers.call(work, "") == first != os.getpid()
    with pytest.raises(ChildProcessError):
        workers.call(work, "killed")
    assert workers.call(work, "") != first


BUSY = """
import os, signal, time
from induce.decode.workers import Workers
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs inherit it as ignored
try:
    list(Workers(None).map(lambda *_: os.write(1, b"%d\\n" % os.getpid()) and time.sleep(600), "ab", 2))
except KeyboardInterrupt:
    pass
"""


@pytest.mark.parametrize("interrupted", [True, False])
def test_busy_workers_end_after_ctrl_c_and_with_a_killed_parent(interrupted):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": Path(__file__).parents[2]}
    with subprocess.Popen([sys.executable, "-c", BUSY], start_new_session=True, **options) as parent:
        assert parent.stdout.readline() != parent.stdout.readline()
        os.killpg(parent.pid, signal.SIGINT) if interrupted else parent.kill()
        _, errors = parent.communicate(timeout=30)  # the workers hold these pipes too
    assert not errors
