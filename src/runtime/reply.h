/* What the library tells the launcher. Fields gather until they are sent, so that each record arrives whole. */
#ifndef MV_REPLY_H
#define MV_REPLY_H

#include "base/text.h"
#include "mpi_model/finding.h"

void mv_reply_open(void);
void mv_reply_bytes(const char *key, const void *value, size_t length);
void mv_reply(const char *key, const char *format, ...) MV_PRINTF(2);
/* A number with all its digits, whatever locale the program has chosen. */
void mv_reply_real(const char *key, double value);
/* The field "module", and then the address within that. */
void mv_reply_address(const char *key, const void *return_address);
/* The same for the place of a call, which may be in a script. */
void mv_reply_site(const char *key, const mv_origin *origin);
void mv_reply_location(const char *key, const mv_location *location);
void mv_reply_finding(const mv_finding *finding);
void mv_reply_send(void);
/* Where the replies go to a socket, waits for so many bytes from the launcher. False if it has hung up. */
bool mv_reply_await(void *bytes, size_t length);
/* Takes out what has gathered, and puts other fields in its place. */
mv_text mv_reply_exchange(mv_text fields);
/* Drops what has gathered, without touching the memory that it is in. */
void mv_reply_forget(void);
/* The job cannot be done as it was asked: the launcher prints the sentence and exits with 2. */
_Noreturn void mv_reply_bad_input(const char *format, ...) MV_PRINTF(1);
/* Sends what is left, says that the job is done, and leaves the process. */
_Noreturn void mv_reply_finish(void);

#endif
