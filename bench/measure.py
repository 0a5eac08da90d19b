#!/usr/bin/env python3
"""Measure mpiverse against a yardstick on the same machine, in the same run.

usage: measure.py BUILD_FOLDER simulator    processor time beside smpirun's
"""
from __future__ import annotations

import resource
import subprocess
import sys
import tempfile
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


def main() -> None:
    benchmarks = {"simulator": simulator}
    if len(sys.argv) != 3 or sys.argv[2] not in benchmarks:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        benchmarks[sys.argv[2]](Path(sys.argv[1]).resolve(), Path(folder))


if __name__ == "__main__":
    main()
