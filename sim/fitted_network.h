/* Holds a calibration against the platform. For SMPI's model it turns the latencies and bandwidths into SimGrid's
 * factors. They are relative to the nominal figures of the measured route, and where the calibration has none, a route
 * of the platform stands for it. */
#ifndef MV_FITTED_NETWORK_H
#define MV_FITTED_NETWORK_H

/* Before the first flow. */
void mv_fitted_network_apply(const char *const *host_names);

#endif
