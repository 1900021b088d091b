"""Bracket F1 of `+experiment=trees` on half of a treebank, after training on the words of all of it.

python benchmarks/trees.py RUNS_DIR TREEBANK [KEY=VALUE ...] [--encoder NAME] [--no-punctuation] [--dev]

The test half is the even-numbered trees, counting from 1, and the dev half the others. Each seed is a folder in
RUNS_DIR, and is trained once. An encoder takes no part in training, so it is given to the same grammars.
"""

import argparse
import json
import statistics
from dataclasses import replace
from pathlib import Path

from measure import induce

from induce.cluster.gold import induced_trees
from induce.cluster.pcfg.attention import AttentionScores
from induce.cluster.stored import load_labeller
from induce.corpus.text.text import Text
from induce.corpus.treebank import read_trees
from induce.formats.storage.archive import read_arrays
from induce.formats.text import write_lines
from induce.formats.treebanks.trees import Tree, format_tree, projected
from induce.metrics.brackets import bracket_scores, word_positions

SHOWN = ["bracket_f1", "corpus_bracket_f1", "right_branching_f1", "left_branching_f1", "upper_bound_f1"]
SHOWN += ["conditional_entropy", "phrase_entropy", "many_to_one", "v_measure"]


def without_punctuation(tree: Tree) -> Tree:
    kept = word_positions(tree)
    return Tree([tree.leaves[each] for each in kept], [tree.tags[each] for each in kept], projected(tree, kept))


def f1_with_encoder(run: Path, encoder: str, gold: list[Tree]) -> float:
    parser = replace(load_labeller(read_arrays(run / "model.npz")), attention=AttentionScores.of(encoder, "cpu"))
    found = induced_trees(parser, Text.of(tree.leaves for tree in gold), {}, None)
    return bracket_scores(gold, found)["bracket_f1"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path)
    parser.add_argument("treebank", type=Path)
    parser.add_argument("overrides", nargs="*", default=["+experiment=trees"], help="in place of +experiment=trees")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--encoder")
    parser.add_argument("--no-punctuation", action="store_true")
    parser.add_argument("--dev", action="store_true")
    args = parser.parse_intermixed_args()

    trees = [without_punctuation(tree) if args.no_punctuation else tree for tree in read_trees(args.treebank)]
    gold = [tree for tree in trees[0 if args.dev else 1 :: 2] if tree.leaves]
    args.runs.mkdir(parents=True, exist_ok=True)
    write_lines(args.runs / "words.txt", (" ".join(tree.leaves) for tree in trees))
    write_lines(args.runs / "gold.ptb", map(format_tree, gold))
    data = ["data=text", f"data.train={args.runs}/words.txt", "data.tokenized=true", f"data.gold={args.runs}/gold.ptb"]

    figures: dict[str, list[float]] = {}
    for seed in args.seeds:
        run = args.runs / f"seed-{seed}"
        if not (run / "report.html").exists():
            cost = induce("train", *args.overrides, *data, f"seed={seed}", "workers=1", f"hydra.run.dir={run}")
            figures.setdefault("CPU seconds", []).append(cost.cpu)
        metrics = json.loads((run / "metrics.json").read_bytes())
        own = {tag: metrics[f"gold/{tag}"] for tag in SHOWN if f"gold/{tag}" in metrics}
        own |= {tag.removeprefix("gold/"): value for tag, value in metrics.items() if tag.startswith("gold/recall/")}
        own |= {"bracket_f1 with the encoder": f1_with_encoder(run, args.encoder, gold)} if args.encoder else {}
        for name, value in own.items():
            figures.setdefault(name, []).append(value)
    for name, values in figures.items():
        spread = f" ± {statistics.stdev(values):.2f}" if len(values) > 1 else ""
        print(f"{name}: {statistics.mean(values):.2f}{spread}")


if __name__ == "__main__":
    main()
