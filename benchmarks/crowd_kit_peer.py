"""crowd-kit's side of the benchmarks. It runs in an interpreter that has crowd-kit, and imports none of ours.

labels ANSWERS_CSV...           prints, per file and method, each task's label
memory PICKLE text|integer      prints the measurements of Dawid-Skene on columns in memory
files ANSWERS_CSV OUT_CSV       what a user of crowd-kit would run for `crowdqc aggregate`
"""

import json
import pickle
import sys
import time
from pathlib import Path

import pandas
from crowdkit.aggregation import DawidSkene, MajorityVote, OneCoinDawidSkene


def labels(*paths: str) -> None:
    methods = {"majority": MajorityVote, "Dawid-Skene": DawidSkene, "one-coin": OneCoinDawidSkene}
    frames = (pandas.read_csv(path, dtype=str, keep_default_na=False) for path in paths)
    found = [
        {name: each().fit_predict(frame).to_dict() for name, each in methods.items()} for frame in frames
    ]
    print(json.dumps(found))


def memory(path: str, ids: str) -> None:
    frame, rounds = pandas.DataFrame(pickle.loads(Path(path).read_bytes())[0]), []
    if ids == "integer":
        frame = frame.apply(lambda column: pandas.factorize(column)[0])

    class Timed(DawidSkene):
        def _e_step(self, *arguments: object) -> object:
            rounds.append(time.perf_counter())
            return super()._e_step(*arguments)

    wall, cpu = time.perf_counter(), time.process_time()
    Timed().fit_predict(frame)
    print(json.dumps([time.perf_counter() - wall, time.process_time() - cpu, rounds]))


def files(answers: str, out: str) -> None:
    DawidSkene().fit_predict(pandas.read_csv(answers)).to_csv(out)


if __name__ == "__main__":
    {"labels": labels, "memory": memory, "files": files}[sys.argv[1]](*sys.argv[2:])
