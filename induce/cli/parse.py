"""One job of `induce.parse`."""

from pathlib import Path

from induce.cli.streams import check_output, input_groups, write_output
from induce.cluster.pcfg.parser import Parse
from induce.formats.treebanks.trees import format_tree
from induce.run.config.commands import ParseConfig
from induce.run.config.plugins import load_plugins
from induce.run.folder import RunFolder
from induce.systems.parser import RunParser


def parse(config: ParseConfig) -> None:
    """Write a tree for each line of plain text or each sentence of a treebank, or else trees drawn from the grammar."""
    check_output(config.output, config.input)
    load_plugins(config.plugins)
    groups = input_groups(config.input, reads_trees=True) if config.sample is None else []
    parser = RunParser.open(RunFolder(Path(config.run or "").expanduser()), config.device)
    if config.sample is None:
        found = parser.parse(groups, config.method, config.seed)
    else:
        found = parser.generate(config.sample, config.seed)
    write_output(config.output, (_line(each, config.scores) for each in found))


def _line(found: Parse, has_score: bool) -> str:
    return format_tree(found.tree) + f"\t{found.log_probability:.4f}" * has_score
