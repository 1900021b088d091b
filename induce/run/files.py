"""The names of the files and folders in a run. docs/reference.md says what each holds."""

RECORD, METRICS, CHECKSUMS, FAILURE = "run.json", "metrics.json", "checksums.json", "error.txt"
REPORT, TENSORBOARD, CHECKPOINTS, INDEX = "report.html", "tensorboard", "checkpoints", "index"
TOKENIZERS, LINKS, CONCORDANCE = "codec.json", "links.txt.gz", "graph.txt.gz"
OCCURRENCES, LABELS, MODEL = "occurrences.npz", "labels.npz", "model.npz"
SPANS, EDGES, CLUSTERS, VIEWS = "spans.txt.gz", "edges.txt.gz", "clusters.tsv", "views.json"
TREES, TRANSFORMER, SYNTHETIC = "trees.json", "transformer.npz", "synthetic.json"
CORPUS, GRAMMAR, LANGUAGE_MODEL = "corpus.npz", "grammar.gz", "lm.arpa.gz"
PHRASE_TABLE, MEMORIES = "phrase-table.gz", "memories.tsv.gz"
SOURCE_MARKERS, TARGET_MARKERS = "markers.source.yaml", "markers.target.yaml"
DECODER_FEATURES, SOURCE_CONTEXT_MODELS = "features.npz", "search.npz"
STATISTICS, TRANSLATION_MEMORY, CONFIDENCE = "habits.npz", "memory.npz", "confidence.json"
WEIGHTS, RERANKER, RERANKING_WEIGHTS = "weights.txt", "rescoring.npz", "rescoring.txt"
DEV_HYPOTHESES, DEV_SET = "dev.hyp", "dev.json"
DEV_FIRST_PASS, TEST_FIRST_PASS = "dev.first_pass.hyp", "test.first_pass.hyp"
HYPOTHESES, TEST_SET, DERIVATIONS = "test.hyp", "test.json", "derivations.json"
REPEATS_HYPOTHESES, REPEATS_SET = "repeats.hyp", "repeats.json"
ALIGNED_PIECES = ".aligning"  # until `LINKS` is written
TUNING_ROUND, TRANSFORMER_CHECKPOINT = "tune-", "transformer-"  # how the names of checkpoints start

EDITABLE = (WEIGHTS, RERANKING_WEIGHTS, SOURCE_MARKERS, TARGET_MARKERS)  # users may change these
