/* One option of --cfg or of a platform's <config>. */
#ifndef MV_SETTING_H
#define MV_SETTING_H

typedef struct mv_setting {
    const char *key, *value;
    const char *where; /* starts a message about it: "--cfg=KEY" or "path:line: KEY" */
} mv_setting;

#endif
