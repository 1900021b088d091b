import csv

from induce.formats.text import write_lines
from induce.report.clusters import Cluster, format_clusters, read_clusters


def test_a_huge_word_is_read_back_and_the_limit_on_other_tables_stays(tmp_path):
    clusters, limit = [Cluster("X0", 1.0, ["=a", "b" * 2**21], [])], csv.field_size_limit()
    write_lines(tmp_path / "clusters.tsv", format_clusters(clusters))
    assert list(read_clusters(tmp_path / "clusters.tsv")) == clusters
    assert csv.field_size_limit() == limit
