/* The program that `mpiverse predict` starts. The library runs a main of its own in place of this one. */
#include <stdio.h>

int main(void) {
    fputs("This program is started by `mpiverse predict`.\n", stderr);
    return 2;
}
