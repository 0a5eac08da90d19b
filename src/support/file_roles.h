/* Which files a command reads and which it writes, under whatever names, so that no output takes the place of an input
 * or of another output. `what` names the file's role, as in "hostfile". Devices and pipes can have any number of roles.
 */
#ifndef MV_FILE_ROLES_H
#define MV_FILE_ROLES_H

#include <stdbool.h>

/* From now on, writing an output over this file is refused. It need not exist. */
void mv_note_input(const char *what, const char *path);
/* Any word of a command may name a file, also as in -fFILE, --in=FILE, @FILE or FILE,FILE. `directory` may be NULL. */
void mv_note_inputs_among(const char *what, char *const *words, const char *directory);
/* The same for a command line with a shell's quoting, or NULL. */
void mv_note_inputs_in_command(const char *what, const char *command);
bool mv_is_input(const char *path);
bool mv_has_role(const char *path);

/* These two refuse. The second also notes the output, and comes after the inputs that are known at the start. */
void mv_require_no_input(const char *what, const char *path);
void mv_claim_output(const char *what, const char *path);

#endif
