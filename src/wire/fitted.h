/* What the launcher and the simulator agree on about a calibration's network. */
#ifndef MV_FITTED_H
#define MV_FITTED_H

/* The value of an option that waits until the platform is loaded. */
#define MV_FITTED "fitted"
/* SimGrid gives a flow with no latency at all another weight when it shares a link. */
#define MV_LEAST_LATENCY 1e-9

#endif
