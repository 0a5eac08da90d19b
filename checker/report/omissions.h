/* Notices when an execution comes to a freedom of MPI that the search does not try, and names the bound. */
#ifndef MV_REPORT_OMISSIONS_H
#define MV_REPORT_OMISSIONS_H

/* At the start of an execution. */
void mv_omissions_begin(void);

#endif
