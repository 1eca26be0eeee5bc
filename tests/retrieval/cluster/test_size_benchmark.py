from operations.bench import report, size_cluster, size_timing
from retrieval.backends import choice
from retrieval.backends.postgres import bits
from retrieval.models import Mirror


def test_it_times_both_back_ends_against_the_exact_scan_and_leaves_nothing_in_the_cluster(settings, monkeypatch):
    settings.RAG_VECTOR_SEARCH = "exact"  # whatever it is, the benchmark tries each; this also restores it
    for module, name, value in (
        (size_timing, "ROUNDS", 1),
        (size_timing, "LARGEST_REFERENCE", 0),
        (size_cluster, "WARMING", 0),
        (bits, "FEWEST_ROWS", 500),
        (bits, "MOST_RESCORED", 1),
    ):
        monkeypatch.setattr(module, name, value)
    figures = size_timing.measure(1000, 2, graph=False)
    figures["opensearch"] = cluster = size_cluster.measure(1000, 2, kept=False)

    assert [seen["bits_used"] for seen in figures["vectors"].values()] == [1, 0, 0]
    assert all(seen["bits_recall"] >= 0.99 for seen in figures["vectors"].values())
    assert [seen["recall"] for seen in cluster["vectors"].values()] == [1, 1, 1]
    assert (choice.current().name, Mirror.objects.count()) == (choice.POSTGRES, 0)
    table = report.table(list(report.rows({"sizes": [figures]})))
    assert "100% by bits" in table and "OpenSearch: vectors with 1% visible" in table and "MB, copied in" in table
