/* Follows a piece of material back up its line, and reads each input as it was when the piece passed. */
#pragma once

#include "daemon/engine/frame.h"
#include "daemon/engine/signals/signals.h"

/* The time of the frame for material that was at the monitor's `sampled_at` station at `sampled`, or NO_TIME. */
Time track_sample(const Signals *signals, const Config *config, const MonitorConfig *monitor, Time sampled);

/* Whether that frame comes after the sample was cut. */
bool sampled_upstream(const Config *config, const MonitorConfig *monitor);

/* Fills the frame, whose `features` must have room. `held` is NULL, or gets a flag for each input whose current value
 * is one from before a bad sample. Returns when the material was first measured, or NO_TIME if it could not be traced
 * to every station. */
Time track_frame(const Signals *signals, const Config *config, const MonitorConfig *monitor, const Lags *lags,
                 Time time, Frame *frame, bool *held);
