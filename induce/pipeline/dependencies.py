"""The user's code and files that shape each stage: plug-ins, the modules they import, and files in their options."""

import hashlib
import json
import logging
import shutil
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from induce.cluster.pcfg.evidence import Evidence
from induce.cluster.recipe import Recipe
from induce.decode.features.interface import DecoderFeature
from induce.errors import InputError
from induce.run import files
from induce.run.config.clustering import PcfgConfig
from induce.run.config.plugins import plugin_modules
from induce.run.config.stored import Keys
from induce.run.config.user_code import Module, file_checksum, modules_of
from induce.run.folder import RunFolder
from induce.run.record import CODE, folder_checksum
from induce.run.stages import planned_stages, with_dependents
from induce.scorers.rerank.interface import SecondPassModel
from induce.systems.interface import System

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Dependencies:
    """For each stage that the user's code can enter, the checksum of each module or file by its name.

    The model shapes `labels`, decoder features `grammar`, and reranking models `rescoring`. A plug-in that may patch
    the code of induce can shape anything, so it is listed under `data`, which all other stages follow from.
    """

    by_stage: dict[str, dict[str, str]]

    @classmethod
    def of(cls, system: System, recipe: Recipe) -> "Dependencies":
        config = system.config
        decoder, rescoring = config.decoder, config.rescoring
        kinds = rescoring.parts if system.reranks else []
        parts: dict[str, list[tuple[str, object]]] = {  # the module and the options of each part
            "labels": [(recipe.module, config.model.options)] if system.induces_labels else [],
            "grammar": [(DecoderFeature.of_kind(k).__module__, decoder.options.get(k)) for k in decoder.features],
            "rescoring": [(SecondPassModel.of_kind(k).__module__, rescoring.options.get(k)) for k in kinds],
        }
        if system.induces_labels and isinstance(config.model, PcfgConfig):
            parts["labels"] += [(Evidence.of_kind(kind).__module__, None) for kind in config.model.evidence]
        roots = [*plugin_modules(config.plugins), *(module for own in parts.values() for module, _ in own)]
        plugins = list(map(modules_of, roots))

        by_stage = {"data": _checksums(own for own in plugins if any(module.may_patch for module in own.values()))}
        for stage, listed in parts.items():
            # A plug-in that imports a part's module may set the part up, so it counts too.
            by_stage[stage] = _checksums(own for own in plugins if any(module in own for module, _ in listed))
            by_stage[stage] |= dict(_named_files([options for _, options in listed], system.run.path))
        if system.induces_labels:
            by_stage["labels"]["model._target_"] = config.model._target_
        return cls(by_stage)

    def checksums(self) -> dict[str, str]:
        """Return one checksum for each stage, by its role in run.json."""
        texts = {stage: json.dumps(own, sort_keys=True) for stage, own in self.by_stage.items()}
        return {CODE + stage: hashlib.sha256(text.encode()).hexdigest() for stage, text in texts.items()}

    def discard_outdated(self, system: System, earlier: Keys) -> None:
        """Discard what other code made in an unfinished run, checkpoints included. A finished run is refused."""
        run, now = system.run, self.checksums()
        changed = [own for own in self.by_stage if earlier["checksums"].get(CODE + own) not in (None, now[CODE + own])]
        made = [stage for stage in changed if any(run.is_done(each.name) for each in with_dependents(stage))]
        if made and run.is_done(planned_stages(run.settings(), system.reads)[-1].name):
            raise InputError(f"{run.path} holds another run: {self._change(made[0])}. Choose another hydra.run.dir")
        for stage in changed:
            log.warning("Since this run began, %s. Anything that was made with it is made again", self._change(stage))
            _discard(run, stage)

    def _change(self, stage: str) -> str:
        names = ", ".join(self.by_stage[stage]) or "a plug-in that is no longer named"
        return f"the code or a file of its {stage} stage has changed (one of: {names})"


def _checksums(plugins: Iterable[dict[str, Module]]) -> dict[str, str]:
    return {name: module.checksum for modules in plugins for name, module in modules.items()}


def _discard(run: RunFolder, stage: str) -> None:
    """Mark a stage as not done, and delete the partial results that it would go on from."""
    run.reopen(stage)  # which deletes the checkpoints of tuning
    if stage in ("data", "labels"):
        shutil.rmtree(run / files.CHECKPOINTS, ignore_errors=True)
    if stage == "data":
        (run / files.LINKS).unlink(missing_ok=True)
        shutil.rmtree(run / files.ALIGNED_PIECES, ignore_errors=True)


def _named_files(option: object, run: Path) -> Iterator[tuple[str, str]]:
    """Yield each file or folder that a value among some options names, with the checksum of its content."""
    if isinstance(option, Mapping | list):
        for value in option.values() if isinstance(option, Mapping) else option:
            yield from _named_files(value, run)
    elif isinstance(option, str) and any(map(str.isalnum, option)):  # "." or "/" is more likely a separator
        try:
            path = Path(option).expanduser().resolve()
            is_file, is_folder = path.is_file(), path.is_dir()
        except (OSError, RuntimeError, ValueError):  # the text cannot be a path
            return
        if is_file:
            yield option, file_checksum(path)
        elif is_folder and not run.resolve().is_relative_to(path):  # one that holds the run is for output
            yield option, folder_checksum(path)
