#include "daemon/engine/frame.h"

#include <math.h>

#include "daemon/engine/signals/dependencies.h"
#include "daemon/engine/signals/tracking.h"

/* A record's rows may be this far apart; the one before a window holds into it. */
#define WIDEST_SPACING DAY
#define LONGEST_PASSAGE (32 * HOUR)

Duration frame_reach(const Config *config, const MonitorConfig *monitor, const Lags *lags) {
    enum { MARGIN_PERIODS = 6 };
    AUTO_FREE bool *used = NEW(bool, config->tags.count);
    mark_monitor_tags(config, monitor, used);
    mark_source_tags(config, used);
    Duration period = MAX(monitor->period, lags->step), rate_window = 0;
    for (size_t i = 0; i < config->tags.count; i++) {
        const TagConfig *tag = &config->tags.items[i];
        if (used[i])
            period = MAX(period, tag->period);
        if (used[i] && tag->source == SOURCE_RATE)
            rate_window = MAX(rate_window, tag->derivation->rate.over);
    }
    const Duration lag = lags_reach(lags);
    return monitor_reach(config, monitor) + lag + rate_window + MARGIN_PERIODS * period;
}

bool frames_are_shared(const MonitorConfig *a, const MonitorConfig *b) {
    bool same = a->line == b->line && a->target == b->target && a->sampled_at == b->sampled_at &&
                a->period == b->period && a->inputs.count == b->inputs.count;
    for (size_t i = 0; same && i < a->inputs.count; i++) {
        const InputConfig *one = &a->inputs.items[i], *other = &b->inputs.items[i];
        same = one->tag == other->tag && one->station == other->station && one->delay == other->delay &&
               one->average == other->average;
    }
    return same;
}

FrameJob *frame_job_create(size_t monitor, const Lags *lags, size_t count) {
    FrameJob *job = NEW(FrameJob, 1);
    *job = (FrameJob){
        .monitor = monitor, .lags = *lags, .count = count, .times = NEW(Time, count), .keys = NEW(int64_t, count)};
    return job;
}

void frame_job_destroy(FrameJob *job) {
    if (!job)
        return;
    if (job->task.destroy)
        job->task.destroy(job->task.data);
    free(job->frozen.items);
    free(job->features);
    free(job->frames);
    free(job->keys);
    free(job->times);
    free(job);
}

/* Frames are made as the samples stream past, so a year's job needs no more memory than a day's. */
typedef struct {
    FrameJob *job;
    const Config *config;
    const MonitorConfig *monitor;
    Signals *signals;
    size_t width, room;
    size_t *order, listed, done; /* for listed times */
    Duration passage;            /* the longest that the history being read allows for */
    size_t too_slow;             /* frames that need more; their places collect at the start of `order` */
    Time grid;                   /* the next time of a grid */
    Duration wait;               /* from a time until its frame is complete */
    Duration spacing;            /* of the latest samples */
    bool *frozen;                /* for each tag */
    Time frozen_until;           /* when those flags next change */
} FrameReader;

/* The next time to make a frame for, or NEVER. */
static Time next_time(const FrameReader *reader) {
    const FrameJob *job = reader->job;
    if (job->every)
        return reader->grid <= job->to && (!job->most || job->count < job->most) ? reader->grid : NEVER;
    return reader->done < reader->listed ? job->times[reader->order[reader->done]] : NEVER;
}

static void make_room(FrameReader *reader, size_t count) {
    FrameJob *job = reader->job;
    reader->room = count;
    RESIZE(job->times, count);
    RESIZE(job->frames, count);
    RESIZE(job->features, count * reader->width);
}

static void make_next_frame(FrameReader *reader) {
    FrameJob *job = reader->job;
    const Time time = next_time(reader);
    const size_t index = job->every ? job->count : reader->order[reader->done++];
    if (index == reader->room)
        make_room(reader, reader->room * 2 + 64);
    Frame *frame = &job->frames[index];
    frame->features = job->features + index * reader->width;
    const Time begun = track_frame(
        reader->signals, reader->config, reader->monitor, &job->lags,
        job->at_sampling ? track_sample(reader->signals, reader->config, reader->monitor, time) : time, frame, NULL);
    if (!job->every && time - begun > monitor_fixed_delay(reader->config, reader->monitor) + reader->passage)
        reader->order[reader->too_slow++] = index;
    reader->grid += job->every;
    if (job->every && frame->line == LINE_RUNNING && (reader->monitor->kind == MONITOR_LAB || !isnan(frame->measured)))
        job->times[job->count++] = time;
}

static void make_frames_before(FrameReader *reader, Time time) {
    while (next_time(reader) + reader->wait < time)
        make_next_frame(reader);
}

Time frozen_spells_mark(const FrozenSpells *spells, Time time, bool *frozen) {
    Time until = NEVER;
    for (size_t i = 0; i < spells->count; i++)
        frozen[spells->items[i].tag] = false;
    for (size_t i = 0; i < spells->count; i++) {
        const FrozenSpell *spell = &spells->items[i];
        if (time < spell->to) {
            frozen[spell->tag] |= time >= spell->from;
            until = MIN(until, time < spell->from ? spell->from : spell->to);
        }
    }
    return until;
}

static void take_batch(void *context, const SampleBatch *batch) {
    FrameReader *reader = context;
    make_frames_before(reader, batch->time);
    if (batch->time >= reader->frozen_until)
        reader->frozen_until = frozen_spells_mark(&reader->job->frozen, batch->time, reader->frozen);
    signals_add(reader->signals, batch, reader->frozen);
}

static int compare_times(const void *left, const void *right, void *times) {
    const Time a = ((const Time *)times)[*(const size_t *)left], b = ((const Time *)times)[*(const size_t *)right];
    return (a > b) - (a < b);
}

static void note_spacing(void *context, const SampleBatch *batch) {
    FrameReader *reader = context;
    reader->spacing = MAX(reader->spacing, MAX(batch->spacing, 1));
}

/* Imported history may be far coarser than the tags are polled, and then its last row lies further back. */
static Status find_lead(FrameReader *reader, const Archive *archive, Time time, Duration *lead, Error *error) {
    reader->spacing = 0;
    for (Duration back = reader->monitor->period; !reader->spacing && back < 16 * WIDEST_SPACING; back *= 16)
        TRY(archive->read(archive->context, signals_sources(reader->signals), time - back, time, note_spacing, reader,
                          error));
    *lead = 3 * reader->spacing;
    return OK;
}

/* The end of the stretch to read in one go: as far as the next frames' reaches touch, and a grid by the piece. */
static Time stretch_end(const FrameReader *reader, Duration reach) {
    const FrameJob *job = reader->job;
    if (job->every)
        return MIN(job->to, reader->grid + MAX(DAY, 1024 * job->every));
    Time end = next_time(reader);
    for (size_t i = reader->done; i < reader->listed && job->times[reader->order[i]] - reach <= end; i++)
        end = job->times[reader->order[i]];
    return end;
}

static Status stream_history(FrameReader *reader, const Archive *archive, Error *error) {
    const Duration reach =
        frame_reach(reader->config, reader->monitor, &reader->job->lags) + reader->passage - USUAL_LONGEST_PASSAGE;
    reader->frozen_until = NO_TIME;
    for (Time read_to = NO_TIME; next_time(reader) != NEVER;) {
        Duration lead = 0;
        if (next_time(reader) - reach > read_to)
            TRY(find_lead(reader, archive, next_time(reader), &lead, error));
        const Time from = MAX(read_to + 1, next_time(reader) - reach - lead);
        read_to = stretch_end(reader, reach + lead) + reader->wait;
        TRY(archive->read(archive->context, signals_sources(reader->signals), from, read_to, take_batch, reader,
                          error));
        make_frames_before(reader, read_to + 1);
    }
    return OK;
}

/* Material on a slow line, or that stood through a stop, was measured earlier than usual: read further back for it. */
static Status stream_passages(FrameReader *reader, const Archive *archive, Error *error) {
    TRY(stream_history(reader, archive, error));
    while (reader->too_slow && reader->passage < LONGEST_PASSAGE) {
        reader->passage *= 4;
        reader->wait += reader->wait ? reader->passage : 0;
        reader->listed = reader->too_slow;
        reader->done = reader->too_slow = 0;
        signals_destroy(reader->signals);
        reader->signals = signals_create(reader->config, reader->job->monitor);
        TRY(stream_history(reader, archive, error));
    }
    return OK;
}

void frame_job_fill(FrameJob *job, const Config *config, const Archive *archive) {
    if (job->task.run) {
        job->task.run(job->task.data);
        return;
    }
    const MonitorConfig *monitor = &config->monitors.items[job->monitor];
    AUTO_FREE size_t *order = NEW(size_t, job->count);
    AUTO_FREE bool *frozen = NEW(bool, config->tags.count);
    FrameReader reader = {.job = job,
                          .config = config,
                          .monitor = monitor,
                          .signals = signals_create(config, job->monitor),
                          .width = feature_count(monitor, &job->lags),
                          .order = order,
                          .frozen = frozen,
                          .listed = job->count,
                          .passage = USUAL_LONGEST_PASSAGE,
                          .wait = job->at_sampling && sampled_upstream(config, monitor) ? monitor_reach(config, monitor)
                                                                                        : 0};
    if (job->every) {
        const Time first = archive->first(archive->context, signals_sources(reader.signals));
        reader.grid = time_floor(MAX(job->from, first) + job->every - 1, job->every);
        job->count = 0;
    }
    for (size_t i = 0; i < job->count; i++)
        order[i] = i;
    qsort_r(order, job->count, sizeof *order, compare_times, job->times);
    make_room(&reader, job->count);
    job->status = stream_passages(&reader, archive, &job->error);
    signals_destroy(reader.signals);
    for (size_t i = 0; i < job->count; i++)
        job->frames[i].features = job->features + i * reader.width;
    if (job->status != OK)
        job->count = 0;
}

/* False unless `from` has every time of `to`. They are mostly in the same order, so each search goes on from the last.
 */
static bool copy_frames(FrameJob *to, const FrameJob *from, const Config *config) {
    const size_t width = feature_count(&config->monitors.items[from->monitor], &from->lags);
    AUTO_FREE Frame *frames = NEW(Frame, to->count);
    AUTO_FREE double *features = NEW(double, (to->count * width));
    for (size_t i = 0, place = 0; i < to->count; i++) {
        for (size_t tried = 0; from->times[place] != to->times[i]; place = (place + 1) % from->count)
            if (++tried == from->count)
                return false;
        frames[i] = from->frames[place];
        frames[i].features = memcpy(features + i * width, frames[i].features, width * sizeof *features);
    }
    to->frames = TAKE(frames);
    to->features = TAKE(features);
    return true;
}

FrameJob *frame_job_copy(const FrameJob *job, const Config *config) {
    if (job->every || !job->count || job->status != OK)
        return NULL;
    FrameJob *copy = frame_job_create(job->monitor, &job->lags, job->count);
    copy->at_sampling = job->at_sampling;
    memcpy(copy->times, job->times, job->count * sizeof *job->times);
    for (size_t i = 0; i < job->frozen.count; i++)
        PUSH(copy->frozen, job->frozen.items[i]);
    copy_frames(copy, job, config);
    return copy;
}

bool frame_job_fill_from(FrameJob *job, const FrameJob *filled, const Config *config) {
    return !job->task.run && !job->every && job->at_sampling == filled->at_sampling &&
           job->frozen.count == filled->frozen.count && lags_equal(&job->lags, &filled->lags) &&
           (!job->frozen.count ||
            memcmp(job->frozen.items, filled->frozen.items, job->frozen.count * sizeof(FrozenSpell)) == 0) &&
           frames_are_shared(&config->monitors.items[job->monitor], &config->monitors.items[filled->monitor]) &&
           copy_frames(job, filled, config);
}

Status trace_sample_frames(FrameJob *job, const Config *config, const Archive *archive, Error *error) {
    const size_t monitor = job->monitor;
    /* The same line with a monitor that has stations but reads no tag. */
    MonitorConfig bare = config->monitors.items[monitor];
    AUTO_FREE InputConfig *places = NEW(InputConfig, bare.inputs.count);
    size_t placed = 0;
    for (size_t i = 0; i < bare.inputs.count; i++)
        if (bare.inputs.items[i].station != NONE)
            places[placed++] = (InputConfig){.tag = NONE, .station = bare.inputs.items[i].station};
    bare.inputs.items = places;
    bare.inputs.count = placed;
    Config site = *config;
    site.monitors.items = &bare;
    site.monitors.count = 1;
    job->monitor = 0;
    job->at_sampling = true;
    frame_job_fill(job, &site, archive);
    job->monitor = monitor;
    return job->status == OK ? OK : fail(error, "%s", job->error.message);
}

Status trace_samples(const Config *config, size_t monitor, const Archive *archive, Time *times, size_t count,
                     Error *error) {
    if (config->monitors.items[monitor].sampled_at == NONE)
        return OK;
    AUTO(FrameJob) job = frame_job_create(monitor, &(Lags){0}, count);
    memcpy(job->times, times, count * sizeof *times);
    TRY(trace_sample_frames(job, config, archive, error));
    for (size_t i = 0; i < count; i++)
        times[i] = job->frames[i].time;
    return OK;
}
