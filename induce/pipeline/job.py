"""What every stage of a job works with."""

from dataclasses import dataclass

from induce.cluster.backend import Backend
from induce.report.board import Board
from induce.run.cache import Cache
from induce.run.config.train import TrainConfig
from induce.run.folder import RunFolder
from induce.systems.interface import System


@dataclass(frozen=True)
class Job:
    """One run in progress."""

    config: TrainConfig
    backend: Backend
    run: RunFolder
    board: Board
    cache: Cache
    system: System
