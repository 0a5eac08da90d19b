#!/usr/bin/env python3
"""Measure mpiverse against a yardstick on the same machine, in the same run.

usage: measure.py BUILD_FOLDER simulator    processor time beside smpirun's
       measure.py BUILD_FOLDER large        collectives on 65,536 ranks, and Waitall on more and more requests
       measure.py BUILD_FOLDER large --million    those on 1,048,576 ranks too, which takes 13 GB and some minutes
       measure.py BUILD_FOLDER checker      an execution beside a fork, and a whole check beside a bare process
       measure.py BUILD_FOLDER growth       a check of a job beside that of a tenth of it
       measure.py BUILD_FOLDER files        an execution that uses files beside one that does not
       measure.py BUILD_FOLDER scale        searches on two cores and on two MPI ranks, and in parts, beside one worker
       measure.py BUILD_FOLDER analytic     predict's analytic model beside its flow model
"""
from __future__ import annotations

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable, NamedTuple

PATTERNS = Path(__file__).resolve().with_name("patterns.c")
MILLION = 1 << 20
SIMULATED = [("ping_pong", 2, 100_000), ("halo", 1024, 25), ("scatter", 4096, 1), ("allreduce", 4096, 1),
             ("alltoall", 192, 1), ("uneven", 512, 1), ("uneven_filled", 512, 1), ("waitall", 2, 1)]


class Cost(NamedTuple):
    seconds: float  # of processor time
    peak_bytes: int  # resident in the largest process
    output: str


def cost_of(command: list[str], folder: Path) -> Cost:
    """Of a command and all its children."""
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as child:
        assert child.stdout
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} has failed")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, output)


def least_cost(command: list[str], folder: Path, tries: int = 3) -> Cost:
    return min(cost_of(command, folder) for _ in range(tries))


def flags_for(ranks: int, folder: Path) -> list[str]:
    (folder / "cluster.xml").write_text(
        '<?xml version="1.0"?>\n<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">\n'
        f'<platform version="4.1"><cluster id="c" prefix="n" suffix="" radical="1-{ranks}" speed="1Gf" '
        'bw="10Gbps" lat="2us"/></platform>\n')
    return ["-np", str(ranks), "-platform", "cluster.xml", "--cfg=smpi/simulate-computation:no"]


def simulation(build: Path, flags: list[str], *words: object) -> list[str]:
    return [f"{build}/bin/mpiverse", "run", *flags, f"{build}/programs/patterns", *map(str, words)]


def simulator(build: Path, folder: Path) -> None:
    subprocess.run(["smpicc", "-O1", str(PATTERNS), "-o", "for_smpi"], cwd=folder, check=True)
    print("| Pattern | Ranks | SMPI, s | mpiverse, s | Ratio | With SMPI's model | With SimGrid's kernel "
          "| Simulated by SMPI, s | By mpiverse, s |")
    print("|---|---|---|---|---|---|---|---|---|")
    for name, ranks, repeats in SIMULATED:
        flags = flags_for(ranks, folder)
        theirs = least_cost(["smpirun", *flags, "./for_smpi", name, str(repeats)], folder)
        ours = least_cost(simulation(build, flags, name, repeats), folder)
        alike = least_cost(simulation(build, [*flags, "--cfg=network/model:SMPI"], name, repeats), folder)
        kernel = least_cost(simulation(build, [*flags, "--cfg=mpiverse/simgrid-kernel:yes"], name, repeats), folder)
        print(f"| {name} × {repeats:,} | {ranks:,} | {theirs.seconds:.2f} | {ours.seconds:.2f} "
              f"| {theirs.seconds / ours.seconds:.1f} | {theirs.seconds / alike.seconds:.1f} "
              f"| {theirs.seconds / kernel.seconds:.1f} | {float(theirs.output):.4g} | {float(alike.output):.4g} |", flush=True)


def held_bytes(process: int) -> int:
    """What it and its descendants have resident and in page tables."""
    try:
        status = dict(line.split(":", 1) for line in Path(f"/proc/{process}/status").read_text().splitlines())
        children = Path(f"/proc/{process}/task/{process}/children").read_text().split()
    except OSError:  # it has ended
        return 0
    own = sum(1024 * int(status[name].split()[0]) for name in ("VmRSS", "VmPTE") if name in status)
    return own + sum(held_bytes(int(child)) for child in children)


def whole_cost(command: list[str], folder: Path) -> Cost:
    """The peak is that of all its processes together, as seen every 20 ms."""
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        peak = 0
        while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
            peak = max(peak, held_bytes(child.pid))
            time.sleep(0.02)
    if ended[1] != 0:
        sys.exit(f"{' '.join(command)} has failed")
    return Cost(ended[2].ru_utime + ended[2].ru_stime, peak, "")


def large(build: Path, folder: Path, counts: tuple[int, ...] = (4096, 65536)) -> None:
    print("| Pattern | Ranks | Processor time, s | Times that of a sixteenth | Peak memory, GB |")
    print("|---|---|---|---|---|")
    for name in ("scatter", "allreduce"):
        fewer = least_cost(simulation(build, flags_for(counts[0], folder), name, 1), folder)
        for ranks in counts[1:]:
            command = simulation(build, flags_for(ranks, folder), name, 1)
            cost = min(whole_cost(command, folder) for _ in range(1 if ranks == MILLION else 3))
            print(f"| {name} | {ranks:,} | {cost.seconds:.1f} | {cost.seconds / fewer.seconds:.0f} "
                  f"| {cost.peak_bytes / 1e9:.2f} |", flush=True)
            fewer = cost
    print("\n| Requests | Processor time of posting and Waitall, ms | Times the row above |")
    print("|---|---|---|")
    flags, rounds, previous = flags_for(2, folder), 10, 0.0
    start = least_cost(simulation(build, flags, "waitall", 0), folder).seconds
    for requests in (10_000, 100_000, 1_000_000):
        seconds = (least_cost(simulation(build, flags, "waitall", rounds, requests), folder).seconds - start) / rounds
        print(f"| {requests:,} | {seconds * 1e3:.1f} | {f'{seconds / previous:.1f}' if previous else ''} |")
        previous = seconds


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
    check = [f"{build}/bin/mpiverse", "check", "--no-certificate", "--schedules", str(folder), "-np"]
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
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


def growth(build: Path, folder: Path) -> None:
    def cost(name: str, ranks: int, steps: int) -> Cost:
        return least_cost([f"{build}/bin/mpiverse", "check", "-np", str(ranks), f"{build}/programs/long_runs", name,
                           str(steps)], folder)

    print("| Pattern | Ranks | Steps | Processor time, s | Times that of a tenth | Peak memory, MB |")
    print("|---|---|---|---|---|---|")
    for name, ranks, steps in (("pass_time", 2, 100_000), ("probes", 2, 50_000), ("columns", 2, 20_000),
                               ("accumulates", 2, 20_000), ("ring", 4000, 1)):
        tenth = cost(name, ranks // 10, steps) if steps == 1 else cost(name, ranks, steps // 10)
        whole = cost(name, ranks, steps)
        print(f"| {name} | {ranks:,} | {steps:,} | {whole.seconds:.2f} | {whole.seconds / tenth.seconds:.1f} "
              f"| {whole.peak_bytes / 1e6:.0f} |", flush=True)


def files(build: Path, folder: Path) -> None:
    """Eight ranks have 7! executions."""
    os.chdir(folder)
    Path("input.txt").write_text("a line\n")
    print("| Pattern | Layer in | One execution, µs | Times fan_in |")
    print("|---|---|---|---|")
    plain = 0.0
    for name, place in (("fan_in", ""), ("reading", ""), ("writing", "/tmp"), ("writing", "/dev/shm"),
                        ("logging", "/tmp"), ("logging", "/dev/shm")):
        seconds = best_seconds(["env", f"TMPDIR={place}", f"{build}/bin/mpiverse", "check", "--no-certificate",
                                "-np", "8", f"{build}/programs/patterns", name, "1"], 3) / math.factorial(7)
        plain = plain or seconds
        print(f"| {name} | {place} | {seconds * 1e6:.0f} | {seconds / plain:.1f} |", flush=True)


def searched(commands: list[list[str]], folder: Path) -> tuple[float, float, int]:
    """The seconds that they take, those of the processor, and the executions in the last report."""
    start, before = time.perf_counter(), os.times()
    for command in commands:
        done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    seconds, after = time.perf_counter() - start, os.times()
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} has failed:\n{done.stdout}{done.stderr}")
    spent = after.children_user + after.children_system - before.children_user - before.children_system
    return seconds, spent, json.loads((folder / "report.json").read_text())["executions"]


def scale(build: Path, folder: Path) -> None:
    check = [f"{build}/bin/mpiverse", "check", "--no-certificate", "--json", "report.json", "--timeout", "1000"]
    searches = {"fan_in on 10 ranks": ["-np", "10", f"{build}/programs/patterns", "fan_in", "1"],
                "waitall_errors on 10 ranks, with --fail-transfers 1 --outcomes":
                    ["-np", "10", "--fail-transfers", "1", "--outcomes", f"{build}/programs/waitall_errors"]}
    print("| Search | How | Executions | Seconds | Speed-up | Cores busy |")
    print("|---|---|---|---|---|---|")
    for name, words in searches.items():
        alone = [[*check, *words]]
        half = str(searched(alone, folder)[2] // 2)
        ways = {"-j 1": alone, "-j 2": [[*check, "-j", "2", *words]],
                "mpiexec -n 2": [["mpiexec.mpich", "-n", "2", *check, "--distributed", *words]],
                "Stopped halfway, and resumed": [[*check, "--max-executions", half, "--checkpoint", "saved", *words],
                                                 [*check, "--resume", "saved"]]}
        # In turns, because the machine's speed drifts.
        rounds = [{way: searched(commands, folder) for way, commands in ways.items()} for _ in range(5)]
        for way in ways:
            seconds, spent, executions = (statistics.median(column) for column in zip(*(each[way] for each in rounds)))
            ratios = sorted(each["-j 1"][0] / each[way][0] for each in rounds)
            speed_up = f"{statistics.median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})" if way != "-j 1" else ""
            print(f"| {name if way == '-j 1' else ''} | {way} | {executions:,} | {seconds:.2f} | {speed_up} "
                  f"| {spent / seconds:.2f} |", flush=True)


def predicted(build: Path, folder: Path, *words: str) -> list[float]:
    subprocess.run([f"{build}/bin/mpiverse", "predict", *words, "--json", "rows.json"], cwd=folder, check=True,
                   capture_output=True)
    return [row["seconds"] for row in json.loads((folder / "rows.json").read_text())["rows"]]


def analytic(build: Path, folder: Path) -> None:
    platforms = sorted((PATTERNS.parent.parent / "sim/platforms").glob("*.xml"))
    print("| Collective | Cases | Median gap | Within 10% | Largest under | Largest over |")
    print("|---|---|---|---|---|---|")
    for collective in ("scatter", "gather", "bcast", "reduce", "allreduce", "allgather", "alltoall"):
        gaps: list[float] = []
        for platform in platforms:
            words = [collective, "-platform", str(platform), "-np", "6,16,48", "--sizes", "8,512,16KiB,256KiB,4MiB"]
            flow, estimate = (predicted(build, folder, *words, "--model", model) for model in ("flow", "analytic"))
            gaps += [estimated / simulated - 1 for simulated, estimated in zip(flow, estimate)]
        print(f"| {collective} | {len(gaps)} | {statistics.median([abs(gap) for gap in gaps]):.1%} "
              f"| {sum(abs(gap) <= 0.1 for gap in gaps) / len(gaps):.0%} | {min(gaps):+.0%} | {max(gaps):+.0%} |")
    for sizes in ("1MiB", "8..1GiB"):
        seconds = cost_of([f"{build}/bin/mpiverse", "predict", "scatter", "-np", "100000", "--model", "analytic",
                           "--sizes", sizes], folder).seconds
        print(f"\nEvery scatter algorithm on 100,000 ranks with --sizes {sizes}: {seconds:.1f} s of processor time")


def main() -> None:
    benchmarks: dict[str, Callable[[Path, Path], None]] = {
        "simulator": simulator, "large": large, "checker": checker, "growth": growth, "files": files, "scale": scale,
        "analytic": analytic}
    has_million = sys.argv[2:] == ["large", "--million"]
    if not has_million and (len(sys.argv) != 3 or sys.argv[2] not in benchmarks):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        if has_million:
            large(Path(sys.argv[1]).resolve(), Path(folder), (4096, 65536, MILLION))
        else:
            benchmarks[sys.argv[2]](Path(sys.argv[1]).resolve(), Path(folder))


if __name__ == "__main__":
    main()
