/* Hands the sections of a job, as in `-np 2 ./a : -np 4 ./b`, to the host. */
#ifndef MV_BOOT_SECTIONS_H
#define MV_BOOT_SECTIONS_H

typedef int mv_main_function(int, char **, char **);

/* `main` is that of the process's own executable. Does nothing for a plain job. */
void mv_sections_take(mv_main_function *main);
/* For __libc_start_main. Does not return if that has been called only to tell where a further executable's main is. */
void mv_sections_note_main(mv_main_function *main);

#endif
