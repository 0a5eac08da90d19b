/* It uses what the executable defines, and the executable copies its variables. */
#ifndef VALUE
#define VALUE 7
#endif

int which_part(void);
extern _Thread_local int own[];

int library_value = VALUE, library_starts;

__attribute__((constructor)) static void start(void) {
    library_starts++;
}

int ask_program(void) {
    return which_part();
}

int ask_thread_local(void) {
    return own[0];
}
