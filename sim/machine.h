/* The simulated machine, as all that prices a message needs it. */
#ifndef MV_SIM_MACHINE_H
#define MV_SIM_MACHINE_H

/* Reads the job's options, platform and calibration. */
void mv_simulated_machine_load(const char *const *host_names);

#endif
