/* What is being checked, and how it is written in a file with GLib's key-file syntax. */
#ifndef MV_SUBJECT_H
#define MV_SUBJECT_H

#include "launch/sections.h"
#include "sim/platform/placement.h"
#include "support/writing.h"

/* What stays the same through all executions of one check. */
typedef struct mv_subject {
    GArray *sections; /* of mv_job_section */
    char *directory;
    mv_placement placement;
    bool has_any_placement; /* the user has given none, so a search tries others too */
    const char *profile, *buffering;
    long stack_kib; /* 0 for the usual */
    GBytes *input;  /* for rank 0; NULL if there is none */
} mv_subject;

/* One group of a key file. What cannot be read from it is refused, in the name of `path`. */
typedef struct mv_key_group {
    GKeyFile *file;
    const char *name, *path;
} mv_key_group;

/* The programs, and the files that their arguments may name. */
void mv_note_inputs_of(const mv_subject *subject);
/* The SHA-256 of a program. */
char *mv_digest_of(const char *path);
char *mv_digest_of_mapped(GMappedFile *file);
/* Names and arguments are any bytes, and a key file holds UTF-8; so they are written as in a URI. */
void mv_key_set_bytes(const mv_key_group *to, const char *key, const char *text);
char *mv_key_get_bytes(const mv_key_group *from, const char *key, bool required);
void mv_subject_write(const mv_key_group *to, const mv_subject *subject);
mv_subject mv_subject_read(const mv_key_group *from);
/* Of a file that holds the subject: stdin and variables may be secrets. */
mv_secrecy mv_secrecy_of(const mv_subject *subject);

/* As much of it as can be read, which may be nothing. */
GKeyFile *mv_key_file_at(const char *path);
bool mv_key_agrees(const mv_key_group *group, GKeyFile *other, const char *key);
/* Whether both files have the group, with the same values but for the keys that match a regular expression. */
bool mv_keys_agree(const mv_key_group *group, GKeyFile *other, const char *ignored);

#endif
