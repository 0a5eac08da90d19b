#!/usr/bin/env python3
"""Measure mpiverse against a yardstick on the same machine, in the same run.

usage: measure.py BUILD_FOLDER simulator    processor time beside smpirun's
       measure.py BUILD_FOLDER checker      an execution beside a fork, and a whole check beside a bare process
"""
from __future__ import annotations

import math
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PATTERNS = Path(__file__).resolve().with_name("patterns.c")
SIMULATED = [("ping_pong", 2, 100_000), ("halo", 1024, 25), ("scatter", 4096, 1), ("allreduce", 4096, 1),
             ("alltoall", 192, 1)]


def processor_time(command: list[str], folder: Path) -> tuple[float, str]:
    """The seconds that a command and all its children take, and its output."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, output


def simulator(build: Path, folder: Path) -> None:
    subprocess.run(["smpicc", "-O1", str(PATTERNS), "-o", "for_smpi"], cwd=folder, check=True)
    print("| Pattern | Ranks | SMPI, s | mpiverse, s | Ratio | Simulated by SMPI, s | By mpiverse, s |")
    print("|---|---|---|---|---|---|---|")
    for name, ranks, repeats in SIMULATED:
        (folder / "cluster.xml").write_text(
            '<?xml version="1.0"?>\n<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">\n'
            f'<platform version="4.1"><cluster id="c" prefix="n" suffix="" radical="1-{ranks}" speed="1Gf" '
            'bw="10Gbps" lat="2us"/></platform>\n')
        flags = ["-np", str(ranks), "-platform", "cluster.xml", "--cfg=smpi/simulate-computation:no"]
        theirs, their_clock = processor_time(["smpirun", *flags, "./for_smpi", name, str(repeats)], folder)
        ours, our_clock = processor_time(
            [f"{build}/bin/mpiverse", "run", *flags, f"{build}/programs/patterns", name, str(repeats)], folder)
        print(f"| {name} × {repeats:,} | {ranks:,} | {theirs:.2f} | {ours:.2f} | {theirs / ours:.1f} "
              f"| {float(their_clock):.4g} | {float(our_clock):.4g} |")


def best_seconds(command: list[str], tries: int) -> float:
    times = []
    for _ in range(tries):
        start = time.perf_counter()
        subprocess.run(command, check=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    return min(times)


def checker(build: Path, folder: Path) -> None:
    """On one core. Nine ranks of fan_in have 8! executions."""
    executions, forks = math.factorial(8), 5000
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    check = [f"{build}/bin/mpiverse", "check", "--schedules", str(folder), "-np"]
    execution = best_seconds([*check, "9", f"{build}/programs/patterns", "fan_in", "1"], 3) / executions
    fork = best_seconds([f"{build}/programs/forks", str(forks)], 3) / forks
    small = best_seconds([*check, "3", f"{build}/programs/patterns", "fan_in", "1"], 30)
    bare = best_seconds([f"{build}/programs/forks", "0"], 30)
    print("| What | Time | Yardstick | Its time | Ratio |")
    print("|---|---|---|---|---|")
    print(f"| One execution of fan_in on 9 ranks ({1 / execution:,.0f} a second) | {execution * 1e6:.1f} µs "
          f"| A fork and wait | {fork * 1e6:.0f} µs | {execution / fork:.2f} |")
    print(f"| Checking fan_in on 3 ranks, start to end | {small * 1e3:.1f} ms | Running an empty program "
          f"| {bare * 1e3:.1f} ms | {small / bare:.0f} |")


def main() -> None:
    benchmarks = {"simulator": simulator, "checker": checker}
    if len(sys.argv) != 3 or sys.argv[2] not in benchmarks:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        benchmarks[sys.argv[2]](Path(sys.argv[1]).resolve(), Path(folder))


if __name__ == "__main__":
    main()
