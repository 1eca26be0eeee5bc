"""The figures beside their targets."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from accounts import commands
from operations.bench.figures import Figures

FASTER = {"search": 10, "answer": 3, "ingest": 3}
MOST_BYTES = 2e9
LONGEST_TAIL = 2  # of a search: its 95th percentile against its median
LOAD_USERS, LOAD_SECONDS = 20, 300
SMALL, LARGE, HUGE = 10_000, 100_000, 1_000_000  # chunks


class Row(NamedTuple):
    measure: str
    ours: str
    usual: str = ""
    target: str = ""
    met: bool | None = None  # None without a target, or if the run was too small to tell


def rows(figures: Figures) -> Iterator[Row]:
    for part, name in (("search", "Search and rerank over HTTP"), ("answer", "Whole quotes answer over HTTP")):
        if found := figures.get(part):
            yield _faster(part, name, found["ratio"], _times(found), _times(found["usual"]))
    if found := figures.get("search"):
        tail = found["p95_ms"] / found["median_ms"]
        yield Row("Search: p95 against the median", f"{tail:.2f}×", "", f"≤ {LONGEST_TAIL}×", tail <= LONGEST_TAIL)
    if found := figures.get("ingest"):
        ours, usual = (f"{found[key]:.1f} chunks/s" for key in ("chunks_a_second", "usual_chunks_a_second"))
        yield _faster("ingest", "Whole ingest", found["ratio"], ours, f"{usual}, embedding alone")
        if seconds := found.get("sentence_seconds"):
            yield Row(
                "Storing sentence vectors afterwards", f"{seconds:.1f} s, after {found['seconds'][-1]:.1f} s of ingest"
            )
    if found := figures.get("cache"):
        yield Row("Cache hit on the server", _times(found["server"]))
        yield Row("Cache hit over HTTP", _times(found["http"]))
    if found := figures.get("memory"):
        yield Row("Memory while answering", _memory(found), "", "≤ 2 GB", found["pss_bytes"] <= MOST_BYTES)
    if found := figures.get("burst"):
        sound = not found["errors"] and found["answers_afterwards"]
        met = None if sound and not found["turned_away"] else sound
        yield Row(f"{found['requests']} questions at once", _outcome(found), "", "503 with Retry-After, no hang", met)
        yield from _details(found)
    if found := figures.get("load"):
        sound = not found["errors"] and not found["ingested"]["failed"] and found["answered"] > 0
        met = None if sound and (found["users"] < LOAD_USERS or found["seconds"] < LOAD_SECONDS) else sound
        target = f"no error for {LOAD_USERS} users in {LOAD_SECONDS} s"
        yield Row(f"{found['users']} users for {found['seconds']} s during an ingest", _outcome(found), "", target, met)
        yield from _details(found)
        yield Row("- answers a second", f"{found['answers_a_second']:.2f}")
        yield Row("- ingested meanwhile", "{ready} files, {chunks} chunks, {failed} failed".format(**found["ingested"]))
        yield Row("- memory", _memory(found["memory"]))
    yield from _sizes({found["chunks"]: found for found in figures.get("sizes", ())})
    if found := figures.get("sources"):
        yield from _sources(found)


def _sources(found: Figures) -> Iterator[Row]:
    count, again = found["count"], found["unchanged"]
    for name, (one, many) in found["scopes"].items():
        row = Row(f"Search in {count:,} scopes, {name}", f"{many:.0f} ms: {many / one:.2f}× that in one, {one:.0f} ms")
        yield row._replace(target="≤ 2×", met=many <= 2 * one) if name == "whole" else row
    share = found["core_share"]
    yield Row(f"Watching {count:,} unchanged files", f"{share:.1%} of a core", "", "< 2%", share < 0.02)
    ours = "{downloads} downloads, {seconds} s".format(**again)
    yield Row(f"Syncing {again['items']:,} unchanged pages", ours, "", "no download", not again["downloads"])


def _sizes(by_count: dict[int, Figures]) -> Iterator[Row]:
    """The targets are set for 100,000 chunks, and that of the vector search for a million."""
    for chunks, found in by_count.items():
        words = found["bm25"]
        row = Row(f"BM25 at {chunks:,} synthetic chunks", f"{words['ours']['ms']:.1f} ms")
        if "bm25s" in words:
            row = Row(row.measure, f"{row.ours}: {words['ratio']:.1f}× the time", f"{words['bm25s']['ms']} ms, bm25s")
        yield row._replace(target="≤ 10×", met=words["ratio"] <= 10) if chunks == LARGE and row.usual else row
        for kind, spent in found["search"].items():
            row = Row(f"- search before reranking, {kind}", f"{spent['ms']:.1f} ms")
            if chunks == LARGE and SMALL in by_count:
                growth = spent["ms"] / by_count[SMALL]["search"][kind]["ms"]
                row = Row(row.measure, f"{row.ours}: {growth:.1f}× that at {SMALL:,}", "", "≤ 5×", growth <= 5)
            yield row
        for share, seen in found["vectors"].items():
            yield _vectors(share, seen, judged=chunks == HUGE and share == "100%")
            if "hnsw_recall" in seen:
                yield Row(f"- HNSW recall with {share} visible", f"{seen['hnsw_recall']:.2f}")
        if "opensearch" in found:
            yield from _cluster(found["opensearch"])


def _vectors(share: str, seen: Figures, *, judged: bool) -> Row:
    ratio, recall = seen["exact"]["ms"] / seen["bits"]["ms"], seen["bits_recall"]
    ours = f"{seen['bits']['ms']:.1f} ms: {ratio:.1f}×, recall {recall:.3f}, {seen['bits_used']:.0%} by bits"
    row = Row(f"- vectors with {share} visible", ours, f"{seen['exact']['ms']:.1f} ms, exact scan")
    return row._replace(target="≥ 5×, recall ≥ 0.99", met=ratio >= 5 and recall >= 0.99) if judged else row


def _cluster(found: Figures) -> Iterator[Row]:
    copied = f", copied in {found['copy_seconds']:,.0f} s" if "copy_seconds" in found else ""
    yield Row("- OpenSearch: index without replicas", f"{found['megabytes']:,} MB{copied}")
    yield Row("- OpenSearch: BM25", f"{found['bm25_ms']:.1f} ms")
    yield Row("- OpenSearch: search before reranking", f"{found['search_ms']:.1f} ms")
    for share, seen in found["vectors"].items():
        yield Row(f"- OpenSearch: vectors with {share} visible", "{ms:.1f} ms, recall {recall:.3f}".format(**seen))


def setting(figures: Figures) -> str:
    lines = ["{cores} cores, {system}; load average at the start {load_before:.1f}.".format(**figures["machine"])]
    if corpus := figures.get("corpus"):
        lines.append(
            "{ready} documents ({failed} failed), {chunks:,} chunks; {embedder}, {reranker}. "
            "Single questions are timed as the median of {questions}.".format(**corpus)
        )
    return "\n".join(lines)


def _faster(part: str, name: str, ratio: float, ours: str, usual: str) -> Row:
    return Row(name, f"{ours}: {ratio:.2f}×", usual, f"≥ {FASTER[part]:g}×", ratio >= FASTER[part])


def _times(spread: Figures) -> str:
    return "{median_ms:,.0f} ms (p95 {p95_ms:,.0f})".format(**spread)


def _memory(found: Figures) -> str:
    return f"{found['pss_bytes'] / 1e9:.2f} GB PSS (RSS {found['rss_bytes'] / 1e9:.2f})"


def _outcome(found: Figures) -> str:
    return "{answered} answered, {turned_away} got 503, {errors} errors".format(**found)


def _details(found: Figures) -> Iterator[Row]:
    for key, name in (("answer_time", "- time to an answer"), ("refusal_time", "- time to a 503")):
        if found[key]["max_ms"] is not None:
            yield Row(name, f"{_times(found[key])}, at most {found[key]['max_ms']:,.0f}")
    for cause, count in found["error_causes"].items():
        yield Row("- error", f"{count} × {cause}")


def table(found: Sequence[Row]) -> str:
    """In Markdown, with aligned columns."""
    words = {True: "yes", False: "NO", None: ""}
    cells = [("Measure", "HonestRAG", "Usual stack", "Target", "Met"), *((*row[:4], words[row.met]) for row in found)]
    lines = commands.aligned(cells)
    lines.insert(1, ["-" * len(cell) for cell in lines[0]])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
