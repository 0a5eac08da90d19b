/* A library of the program's own, with state that its constructor sets up. */
__attribute__((visibility("default"))) int library_next(void);

static int counter;

__attribute__((constructor)) static void start_counting(void) {
    counter += 100;
}

int library_next(void) {
    return ++counter;
}
