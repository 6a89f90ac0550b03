/* A frame is all that was measured about one piece of material, with every input read at its own station and delay. */
#pragma once

#include "daemon/engine/archive.h"
#include "daemon/engine/estimate.h"
#include "daemon/engine/lags.h"

typedef enum { LINE_RUNNING, LINE_SETTLING, LINE_STOPPED, LINE_UNKNOWN } LineState;

typedef struct {
    Time time;        /* when the material was at the last input's station; NO_TIME if it cannot be traced */
    LineState line;   /* running only if the line ran, and had settled, all the while that the material was made */
    bool starting;    /* it is settling after a start, not just after a product change */
    Duration spacing; /* of the samples behind it: the slowest input's period, or the record's spacing */
    double measured;  /* the target, if it is a tag */
    char product[PRODUCT_SIZE];

    /* First each input's current value, then each input's lag 0, and so on: [(1 + lag) * inputs + input].
     * NaN where unknown. A current value outlasts a bad sample by a few of its tag's periods. */
    double *features;
} Frame;

/* How long before a frame's time anything in it may have been sampled. */
Duration frame_reach(const Config *config, const MonitorConfig *monitor, const Lags *lags);

/* Whether two monitors' frames are the same, given the same lags. A line's properties usually have the same inputs. */
bool frames_are_shared(const MonitorConfig *a, const MonitorConfig *b);

/* The history holds what a frozen sensor said as if it were good. `to` is NEVER while it lasts. */
typedef struct {
    size_t tag;
    Time from, to;
} FrozenSpell;

typedef ARRAY(FrozenSpell) FrozenSpells;

/* Sets the flags of the spells' tags as they were at that time, and returns when they next change. */
Time frozen_spells_mark(const FrozenSpells *spells, Time time, bool *frozen);

/* Other slow work of a monitor's, which needs nothing but its data. */
typedef struct {
    void (*run)(void *data);
    void (*destroy)(void *data);
    void *data;
} SlowTask;

/* A request for frames of the past, or to run a task. It is filled off the engine's thread and handed back whole. */
typedef struct {
    size_t monitor;
    int purpose;   /* for the monitor's own use, as are `keys` */
    SlowTask task; /* if it has one, that is all */
    Lags lags;
    FrozenSpells frozen; /* their samples count as missing */
    bool at_sampling;    /* the times are a lab's, at the station `sampled_at` */

    /* Either `count` times in any order, or, with `every`, a grid from `from` to `to` that filling turns into times.
     * The grid starts no earlier than the record does, and keeps the first `most` frames of a running line. */
    size_t count;
    Time *times;
    int64_t *keys;
    Duration every;
    Time from, to;
    size_t most;

    Frame *frames; /* one for each time, once filled */
    double *features;
    Status status; /* if reading failed there are no frames */
    Error error;
} FrameJob;

/* With room for `count` times and keys. */
FrameJob *frame_job_create(size_t monitor, const Lags *lags, size_t count);
void frame_job_destroy(FrameJob *job);
DEFINE_AUTO(FrameJob, frame_job_destroy)

/* Safe on any thread. */
void frame_job_fill(FrameJob *job, const Config *config, const Archive *archive);

/* For a filled job of listed times: a copy of what it asked for and of its frames. Else NULL. */
FrameJob *frame_job_copy(const FrameJob *job, const Config *config);

/* Fills a job from such a copy, if that has all its frames, from the same history. Returns whether it did. */
bool frame_job_fill_from(FrameJob *job, const FrameJob *filled, const Config *config);

/* Fills a job of the times at which samples were cut with frames that have no inputs, but a time and a product. */
Status trace_sample_frames(FrameJob *job, const Config *config, const Archive *archive, Error *error);

/* Turns the times at which samples were cut into those of their frames, or NO_TIME, reading only what tracking needs.
 */
Status trace_samples(const Config *config, size_t monitor, const Archive *archive, Time *times, size_t count,
                     Error *error);
