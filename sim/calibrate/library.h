/* The version of Open MPI that was measured, whose rules for collectives differ from those of other versions. */
#ifndef MV_CALIBRATE_LIBRARY_H
#define MV_CALIBRATE_LIBRARY_H

/* "Open MPI 4.1.4", for a text that has that version as mpirun, a module or a path spells it; else NULL. */
const char *mv_open_mpi_named_in(const char *text);
/* The name for --selector that fits a calibration's `library`. NULL if that is NULL, or no version of Open MPI. */
const char *mv_selector_for_library(const char *library);

#endif
