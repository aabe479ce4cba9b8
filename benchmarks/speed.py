"""Seconds to predict, to find Sobol indices, to optimise and to report: python benchmarks/speed.py [TABLE].

TABLE, with its output last, is the one that predictions are timed on. By default it is generated.
"""

import sys
import time
from collections.abc import Callable

import numpy as np
import pandas as pd
from accuracy_tables import standard

from superlearner import Emulator, optimise, read_table, sobol, train
from superlearner.report.page import report_html

ROWS = 200_000


def timed(name: str, call: Callable[[], object]) -> None:
    wall, cpu = time.perf_counter(), time.process_time()
    call()
    print(f"{name}: {time.perf_counter() - wall:.2f} s, and {time.process_time() - cpu:.2f} s of CPU", flush=True)


def emulated(function: Callable, rows: int, inputs: int, **options: object) -> Emulator:
    settings = pd.DataFrame(np.random.default_rng(0).random((rows, inputs))).add_prefix("x")
    results = pd.DataFrame(function(settings.to_numpy().T).T).add_prefix("y")
    return train(settings.join(results), list(results), list(settings), **options)


def main() -> None:
    if sys.argv[1:]:
        table = read_table(sys.argv[1]).frame
        emulator = train(table, table.columns[-1], table.columns[:-1])
    else:
        emulator = emulated(standard.ridges, 500, 20)
    unit = np.random.default_rng(1).random((ROWS, len(emulator.inputs)))
    settings = emulator.space.decode(emulator.space.from_unit(unit))
    timed("The first 10,000 predictions", lambda: emulator.predict(settings[:10_000]))
    timed(f"{ROWS:,} predictions", lambda: emulator.predict(settings))
    timed("20,000 intervals", lambda: emulator.interval(settings[:20_000]))

    large = emulated(standard.waves, 8000, 8)
    timed("Sobol indices from 8,000 noise-free rows", lambda: sobol(large))
    for inputs in (100, 300, 1000):
        wide = emulated(standard.ridges, 400, inputs, preset="quick")
        timed(f"An optimum among {inputs} inputs", lambda wide=wide: optimise(wide, maximise="y0"))
    many = emulated(lambda x: np.random.default_rng(0).normal(size=(40, 45)) @ x, 2500, 45, candidates=["linear"])
    timed("A report of 40 outputs and 45 inputs", lambda: print(f"{len(report_html(many).encode()) / 1e6:.1f} MB"))


if __name__ == "__main__":
    main()
