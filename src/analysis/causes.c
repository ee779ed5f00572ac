#include "analysis/causes.h"

#include <math.h>

static const cause phase_causes[PHASES] = {
    BY_ACQUISITION, BY_ACQUISITION, BY_CONVERSION,  BY_DISPATCH,   BY_DISPATCH,
    BY_DECODE,      BY_DISPATCH,    BY_PUBLICATION, BY_RETIREMENT, BY_RETIREMENT};

typedef struct {
    const phased_frame *first, *end, *typical;
    const input_latency *inputs;
    double limit_ms[SPAN_COMPONENTS];
} study;

static gboolean is_over(const study *self, const phased_frame *frame, span_kind span) {
    return sample_ms(frame->row, span) > self->limit_ms[span];
}

static gboolean is_slow(const study *self, const phased_frame *frame) {
    return is_over(self, frame, SPAN_BACKEND) || is_over(self, frame, SPAN_STAGE);
}

/* The machine is blamed only if, without its wait for a CPU, the frame was in time. */
static gboolean waiting_explains(const study *self, const phased_frame *frame, span_kind span) {
    const double wait_ms = (double)frame->parts_ns[WAITING] / 1e6, ms = sample_ms(frame->row, span);
    return wait_ms >= ms - self->limit_ms[span] &&
           2 * wait_ms >= ms - sample_ms(self->typical->row, span);
}

/* A crowded input is blamed only if its usual decode accounts for most of this frame's excess. */
static gboolean crowding_explains(const study *self, const phased_frame *frame) {
    const input_latency *input = &self->inputs[frame->row->input];
    const double typical_ns = (double)self->typical->phases_ns[DECODE];
    return input->crowded && !is_slow(self, self->typical) &&
           2 * (input->decode_p50_ms * 1e6 - typical_ns) >=
               (double)frame->phases_ns[DECODE] - typical_ns;
}

/* What a frame is held against: the typical one, unless that is slow too. */
static const phased_frame *usual_frame(const study *self) {
    static const phased_frame takes_no_time;
    return is_slow(self, self->typical) ? &takes_no_time : self->typical;
}

static cause phase_that_grew_most(const study *self, const phased_frame *frame, span_kind span) {
    const int first = span == SPAN_STAGE ? ACQUISITION : DECODE;
    const int last = span == SPAN_STAGE ? FINISH : PUBLISH;
    gint64 growth[CAUSES] = {0};
    for (int phase = first; phase <= last; phase++)
        growth[phase_causes[phase]] +=
            frame->phases_ns[phase] - usual_frame(self)->phases_ns[phase];

    cause largest = BY_DECODE;
    for (cause other = 0; other <= BY_RETIREMENT; other++)
        if (growth[other] > growth[largest])
            largest = other;
    return largest;
}

/* Of those that are the frame's own doing. */
static int part_that_grew_most(const study *self, const phased_frame *frame) {
    const gint64 *now = frame->parts_ns, *usual = usual_frame(self)->parts_ns;
    int largest = COMPUTING;
    for (int part = 0; part < WAITING; part++)
        if (now[part] - usual[part] > now[largest] - usual[largest])
            largest = part;
    return largest;
}

/* Of a frame whose time went to that phase. */
static cause cause_in(const study *self, const phased_frame *frame, cause phase) {
    const int part = part_that_grew_most(self, frame);
    if (phase == BY_DECODE && crowding_explains(self, frame))
        return BY_CROWDING;
    if (part == FAULTING)
        return BY_FAULTS;
    return phase == BY_DECODE && part == SLEEPING ? BY_SLEEP : phase;
}

/* A frame may wait for a thread only because other streams' decodes are slow. Gives the slowest of
 * those if they explain most of its excess, or NULL. A round's frames are released together. */
static const phased_frame *held_up_by(const study *self, const phased_frame *frame) {
    const phased_frame *slowest = frame;
    gint64 growth_ns = 0;
    for (const phased_frame *other = frame - MIN(frame->row->stream, frame - self->first);
         other < self->end && other->row->release_ns == frame->row->release_ns; other++) {
        growth_ns += other->phases_ns[DECODE] - self->typical->phases_ns[DECODE];
        if (other->phases_ns[DECODE] > slowest->phases_ns[DECODE])
            slowest = other;
    }

    const double excess_ms =
        sample_ms(frame->row, SPAN_STAGE) - (double)self->typical->phases_ns[DECODE] / 1e6;
    return 2 * (double)growth_ns / 1e6 >= excess_ms ? slowest : NULL;
}

static cause cause_of(const study *self, const phased_frame *frame) {
    const span_kind span = is_over(self, frame, SPAN_STAGE) ? SPAN_STAGE : SPAN_BACKEND;
    if (waiting_explains(self, frame, span))
        return 2 * frame->costs[COST_THROTTLED_NS] >= frame->parts_ns[WAITING] ? BY_QUOTA
                                                                               : BY_SYSTEM;

    const cause phase = phase_that_grew_most(self, frame, span);
    const phased_frame *culprit = phase == BY_DISPATCH ? held_up_by(self, frame) : NULL;
    return culprit ? cause_in(self, culprit, BY_DECODE) : cause_in(self, frame, phase);
}

static double limit_of(const attempt_result *result, span_kind span) {
    const component_statistics *component = result_component(result, span_components[span].id);
    return component && !isnan(component_limit_ms(component)) ? component_limit_ms(component)
                                                              : INFINITY;
}

/* The slowest hundredth; or all of a tail that stands far out, so that its period shows. */
static double start_of_tail_ms(const samples *rows) {
    g_auto(distribution) stage = distribution_of_span(rows->rows, rows->count, SPAN_STAGE);
    const double median = percentile(&stage, 0.5), p99 = percentile(&stage, 0.99);
    return p99 > 4 * median ? p99 / 2 : nextafter(p99, -INFINITY);
}

static cause commonest_before(cause end, GPtrArray *const blamed[CAUSES]) {
    cause found = BY_DECODE;
    for (cause other = 0; other < end; other++)
        if (blamed[other]->len > blamed[found]->len)
            found = other;
    return found;
}

blame blame_slow_frames(const samples *rows, const phased_frame *frames,
                        const phased_frame *typical, const input_latency *inputs,
                        const attempt_result *result) {
    study self = {frames,
                  frames + rows->count,
                  typical,
                  inputs,
                  {limit_of(result, SPAN_BACKEND), limit_of(result, SPAN_STAGE)}};
    blame found = {.within_limits = TRUE, .own_frames = g_ptr_array_new()};
    for (gsize i = 0; i < rows->count; i++)
        found.within_limits &= !is_slow(&self, &frames[i]);
    if (found.within_limits)
        self.limit_ms[SPAN_STAGE] = start_of_tail_ms(rows);

    GPtrArray *blamed[CAUSES];
    for (cause each = 0; each < CAUSES; each++)
        blamed[each] = g_ptr_array_new();
    for (const phased_frame *frame = frames; frame < frames + rows->count; frame++) {
        if (is_slow(&self, frame)) {
            const cause its_cause = cause_of(&self, frame);
            g_ptr_array_add(blamed[its_cause], (gpointer)frame);
            if (its_cause < BY_SYSTEM)
                g_ptr_array_add(found.own_frames, (gpointer)frame);
            found.slow_frames++;
        }
    }

    /* A busy machine must not hide a cause that would break a p99 limit on a quiet one too. */
    const gboolean fails_by_itself = 100 * (gsize)found.own_frames->len >= rows->count;
    found.cause = commonest_before(fails_by_itself ? BY_SYSTEM : CAUSES, blamed);
    found.frames = g_ptr_array_ref(blamed[found.cause]);
    for (cause each = 0; each < CAUSES; each++)
        g_ptr_array_unref(blamed[each]);
    return found;
}

void blame_clear(blame *self) {
    g_clear_pointer(&self->frames, g_ptr_array_unref);
    g_clear_pointer(&self->own_frames, g_ptr_array_unref);
}
