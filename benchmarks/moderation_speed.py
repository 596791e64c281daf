"""Time and memory of the posting classifier: python -m benchmarks.moderation_speed DATA [--postings N]

DATA holds postings/emscad/postings.csv. The large set is simulated from it: each posting joins thirds of
three real ones with the same label, so lengths and vocabulary are real. Each command is timed whole.
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tasks_moderation.learning.files import Corpus, read_corpus
from tasks_moderation.learning.model import Model
from workers.formats.writing import write_csv

IMPROPER_SHARE = 0.03
POSTINGS_PER_REQUESTER = 20


def spliced(corpus: Corpus, count: int, rng: np.random.Generator) -> Iterator[list[object]]:
    pools = {
        label: [each for each in corpus.postings if corpus.expert[each.id] == label]
        for label in ("proper", "improper")
    }
    for number in range(count):
        label = "improper" if rng.random() < IMPROPER_SHARE else "proper"
        sources = [pools[label][at] for at in rng.integers(len(pools[label]), size=3)]
        texts = [source.instructions for source in sources]
        text = " ".join(
            each[len(each) * at // 3 : len(each) * (at + 1) // 3] for at, each in enumerate(texts)
        )
        first, requester = sources[0], f"r{rng.integers(count // POSTINGS_PER_REQUESTER)}"
        yield [number, first.title, text, label, requester, first.reward, *first.features.values()]


def command(name: str, count: int, *arguments: object) -> None:
    start = time.perf_counter()
    line = [sys.executable, "manage.py", "moderate", name, *map(str, arguments)]
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, line, os.environ), 0)
    if status:
        sys.exit(f"crowdqc moderate {name} failed.")
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    print(
        f"== {name}: {count:,} postings in {wall:.1f} s ({cpu:.1f} s of CPU, {count / cpu:,.0f} a second), "
        f"{usage.ru_maxrss / 1024:,.0f} MB",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--postings", type=int, default=100_000)
    options = parser.parse_args()
    corpus = read_corpus(options.data / "postings/emscad/postings.csv")
    header = ["id", "title", "instructions", "label", "requester", "reward", *corpus.postings[0].features]
    with tempfile.TemporaryDirectory() as folder:
        large, small, saved, scores = (Path(folder, name) for name in ("a.csv", "b.csv", "model", "out.csv"))
        rng, fewer = np.random.default_rng(0), options.postings // 10
        write_csv(large, header, spliced(corpus, options.postings, rng))
        write_csv(small, header, spliced(corpus, fewer, rng))
        command("train", options.postings, large, "--model", saved)
        command("score", fewer, small, "--model", saved, "--out", scores)
        data = saved.read_bytes()
    model, times = Model.from_bytes(data), []
    for posting in corpus.postings[:300]:
        start = time.process_time()
        model.score([posting])
        times.append(1000 * (time.process_time() - start))
    print(f"== one posting: median {np.median(times):.1f} ms of CPU. Model: {len(data) / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
