/* `glob` lists a whole folder, but the program only learns of the names that match. */
#ifndef MV_FILE_PATTERNS_H
#define MV_FILE_PATTERNS_H

/* For fnmatch, while `glob` runs; otherwise NULL. */
extern const char *mv_pattern_of_listings;

#endif
