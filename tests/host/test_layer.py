"""The private layer must act as the real file system does. MPIVERSE_SEEDS=FIRST:END tries other random programs."""
import os
import stat

from harness import Case, program

SEEDS = range(*map(int, os.environ.get("MPIVERSE_SEEDS", "0:40").split(":")))


def furnish(folder):
    (folder / "d/e").mkdir(parents=True)
    for name in "a", "b", "d/a", "d/e/b":
        (folder / name).write_text(f"old {name}")
    os.link(folder / "b", folder / "twin")
    (folder / "to_a").symlink_to("a")
    (folder / "to_d").symlink_to("d")
    return folder


def contents(folder):
    found = {}
    for top, folders, files in os.walk(folder):
        for path in (os.path.join(top, name) for name in folders + files):
            status = os.lstat(path)
            if stat.S_ISREG(status.st_mode):
                with open(path, "rb") as file:
                    held = file.read(), status.st_nlink
            else:
                held = os.readlink(path) if stat.S_ISLNK(status.st_mode) else None
            found[os.path.relpath(path, folder)] = oct(status.st_mode), held
    return found


class RandomOperations(Case):
    def test_results_and_files_are_those_of_a_real_run(self):
        for seed in SEEDS:
            with self.subTest(seed=seed):
                real, private = (furnish(self.folder / f"{name}{seed}") for name in ("real", "private"))
                words = "-n", 1, program("file_operations"), seed, 20 + 10 * (seed % 30)
                expected = self.mpiverse("run", *words, cwd=real).stdout
                [outcome] = self.report("check", "--outcomes", *words, cwd=private)["outcomes"]
                self.assertEqual(outcome["stdout"][0].splitlines(), expected.splitlines())
                self.assertEqual(contents(private), contents(real))
