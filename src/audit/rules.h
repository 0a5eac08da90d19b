/* The audit: rules that a correct program keeps, although real libraries may let a breach pass. Each is an observer. */
#ifndef MV_RULES_H
#define MV_RULES_H

typedef enum mv_strictness {
    MV_LENIENT, /* for a run, which is to go as far as it would with a real library */
    MV_STRICT,  /* for a check; these rules need a driver with an mv_ordering */
} mv_strictness;

/* Attaches the rules to the world that has just been created. */
void mv_audit_begin(mv_strictness strictness);

#endif
