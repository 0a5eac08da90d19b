#!/usr/bin/env python3
"""Fail on an include that points the wrong way or closes a circle.

A module is a source file with its header. It may include modules of its own folder, and of the folders that LAYERS puts
below that; and no modules may include each other, directly or in a circle.
"""
from __future__ import annotations

import graphlib
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# Each folder with those directly below it. One that is not listed belongs to the nearest listed one around it.
LAYERS: dict[str, list[str]] = {
    "src/base": [],
    "src/wire": ["src/base"],
    # In the program's process.
    "src/host": ["src/base", "src/wire"],
    "src/mpi_model": ["src/base", "src/wire"],
    "src/requests": ["src/mpi_model"],
    "src/coll": ["src/requests"],
    "src/rma": ["src/coll"],
    "src/io": ["src/coll", "src/host"],
    "src/audit": ["src/rma", "src/io"],
    "src/api": ["src/dynamic", "src/rma", "src/io"],
    "src/dynamic": ["src/rma"],
    "src/abi": ["src/api"],
    "src/hooks": [],
    "src/runtime": ["src/dynamic", "src/audit", "src/host", "src/hooks"],
    "sim": ["src/runtime"],
    "checker/strategy": ["src/wire"],
    "checker": ["checker/strategy", "src/runtime"],
    "src/boot": ["sim", "checker", "src/abi"],
    # In the launcher.
    "src/support": ["src/wire"],
    "sim/platform": ["src/support"],
    "src/launch": ["sim/platform"],
    "sim/calibrate": ["src/launch"],
    "checker/coordinator": ["src/launch"],
    "src/cli": ["sim/calibrate", "checker/coordinator"],
    "src/relay": ["src/wire"],
}


def layer_of(module: str) -> str:
    return max((folder for folder in LAYERS if module.startswith(folder + "/")), key=len, default=module)


def below(folder: str) -> set[str]:
    return {folder}.union(*(below(lower) for lower in LAYERS.get(folder, [])))


def includes() -> dict[str, set[str]]:
    """The modules that each includes. Generated headers and the public ones are not among them."""
    graph: dict[str, set[str]] = {}
    for path in sorted(path for top in ("src", "sim", "checker") for path in (ROOT / top).rglob("*.[ch]*")):
        module = str(path.relative_to(ROOT).with_suffix(""))
        names = re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE)
        headers = (folder / name for name in names for folder in (ROOT, ROOT / "src") if (folder / name).exists() and
                   not name.startswith("include/"))
        graph.setdefault(module, set()).update({str(each.relative_to(ROOT).with_suffix("")) for each in headers} - {module})
    return graph


def faults(graph: dict[str, set[str]]) -> list[str]:
    found = [f"{module} includes {other}, which is not below it" for module, others in graph.items()
             for other in sorted(others) if layer_of(other) not in below(layer_of(module))]
    while True:
        try:
            graphlib.TopologicalSorter({module: sorted(others) for module, others in graph.items()}).prepare()
            return found
        except graphlib.CycleError as error:
            circle = error.args[1][::-1]
            found.append("a circle: " + " -> ".join(circle))
            graph[circle[0]].remove(circle[1])


if __name__ == "__main__":
    sys.exit("\n".join(faults(includes())) or None)
