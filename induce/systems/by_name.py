"""The translation systems, by the value of the `system` key."""

from induce.run.config.checks import require_choice
from induce.run.config.train import TrainConfig
from induce.run.folder import RunFolder
from induce.systems.ebmt import Ebmt
from induce.systems.fuzzy import Fuzzy
from induce.systems.hybrid import Hybrid
from induce.systems.interface import System
from induce.systems.phrase import PhraseBased
from induce.systems.phrase_ebmt import PhraseEbmt
from induce.systems.scfg import Scfg
from induce.systems.semi_hybrid import SemiHybrid
from induce.systems.statistical_ebmt import StatisticalEbmt
from induce.systems.transformer import TransformerSystem
from induce.systems.word import WordBased

SYSTEMS: dict[str, type[System]] = {
    system.name: system
    for system in (
        *(Scfg, TransformerSystem, WordBased, PhraseBased),
        *(PhraseEbmt, SemiHybrid, Hybrid, Ebmt, StatisticalEbmt, Fuzzy),
    )
}


def system_of(run: RunFolder, config: TrainConfig | None = None) -> System:
    """Return the system that a folder holds, or the one that `config` is to build in it."""
    config = config or run.settings()
    require_choice("system", config.system, SYSTEMS)
    return SYSTEMS[config.system](config, run)
