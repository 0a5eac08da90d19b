"""A build folder stays right when a real MPI arrives or goes."""
import os
import shutil
import subprocess

from harness import SOURCE, Case

# As much of the project as the relays need.
PROJECT = f"""
cmake_minimum_required(VERSION 3.19)
project(relays C)
find_package(PkgConfig REQUIRED)
include("{SOURCE}/cmake/Packages.cmake")
add_compile_definitions(_GNU_SOURCE)
set(PRIVATE_DIR lib)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${{PROJECT_BINARY_DIR}}/lib)
add_custom_target(mpiverse)
include("{SOURCE}/cmake/Distributed.cmake")
"""


class Relays(Case):
    def setUp(self):
        super().setUp()
        self.needs("cmake", "mpicc.mpich")
        self.write("CMakeLists.txt", PROJECT)
        (self.folder / "src/relay").mkdir(parents=True)
        self.write("src/relay/relay.c", "int main(void) { return 0; }")
        (self.folder / "pc").mkdir()
        self.environment = {**os.environ, "PKG_CONFIG_LIBDIR": "/none", "PKG_CONFIG_PATH": str(self.folder / "pc")}

    def cmake(self, *words):
        return self.call("cmake", *words, env=self.environment)

    def relays(self, *flags):
        """After a build, which is configured by hand only if there are flags."""
        if flags:
            self.cmake("-S", ".", "-B", "build", *flags)
        self.cmake("--build", "build")
        return sorted(path.name.removeprefix("mpiverse-carrier-") for path in self.folder.glob("build/lib/*"))

    def add_package(self):
        (self.folder / "mpich").mkdir()
        subprocess.run(["cc", "-shared", "-x", "c", os.devnull, "-o", self.folder / "mpich/libarrived.so"], check=True)
        self.write("pc/mpich.pc", f"Name: m\nDescription: m\nVersion: 4\nLibs: -L{self.folder}/mpich -larrived\n")

    def test_a_package_arrives_and_goes(self):
        self.assertEqual(self.relays("-DMPIVERSE_DISTRIBUTED=ON"), ["other"])
        self.cmake("--install", "build", "--prefix", "installed")
        self.add_package()
        self.assertEqual(self.relays(), ["mpich"])
        self.cmake("--install", "build", "--prefix", "installed")
        self.assertEqual([path.name for path in self.folder.glob("installed/lib/*")], ["mpiverse-carrier-mpich"])
        shutil.rmtree(self.folder / "mpich")
        (self.folder / "pc/mpich.pc").unlink()
        self.assertEqual(self.relays(), ["other"])
        self.assertEqual(self.relays("-DMPIVERSE_DISTRIBUTED=OFF"), [])

    def test_only_the_users_choice_is_preferred(self):
        self.add_package()
        for found_by_cmake in ("MPI_C_COMPILER-NOTFOUND", "/usr/bin/mpicc"):
            self.assertEqual(self.relays(f"-DMPI_C_COMPILER:FILEPATH={found_by_cmake}"), ["mpich"])
        self.assertEqual(self.relays("-DMPI_C_COMPILER=mpicc.mpich"), ["mpich", "other"])
        self.assertEqual(self.relays("-DMPIVERSE_DISTRIBUTED=ON"), ["mpich", "other"])
        self.assertEqual(self.relays("-UMPI_C_COMPILER"), ["mpich"])
