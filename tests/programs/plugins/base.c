/* A library that the plug-in needs. */
#include <stdio.h>

int base_value;

__attribute__((constructor)) static void start(void) {
    base_value += 10;
}

__attribute__((destructor)) static void end(void) {
    printf("base ends\n");
}
