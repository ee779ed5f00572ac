#include "replay/program/sampler.h"

#include "replay/program/functions.h"
#include "replay/program/python_calls.h"
#include "runtime/clock.h"
#include "samples/stacks.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>
#include <unwind.h>

enum { MOST_SAMPLES = 1000, MOST_CALLS = 64 };

/* The last one, since libraries that take a real-time signal start from the first. */
#define SAMPLING_SIGNAL SIGRTMAX

typedef struct {
    gint64 frame_id, after_ns;
    uintptr_t runner_stack; /* calls at this place on the stack, and above, are boxgate's */
    gboolean is_past_handler;
    guint count;
    code_place calls[MOST_CALLS]; /* the innermost first */
    python_sample in_python;
} stack_sample;

typedef struct {
    timer_t timer;
    gboolean is_armed;
    stack_sample due; /* without its calls */
} stream_alarm;

static struct {
    gint64 from_ns, to_ns;
    stream_alarm *alarms; /* by stream */
    stack_sample samples[MOST_SAMPLES];
    atomic_uint count; /* goes on past MOST_SAMPLES */
} sampler;

static _Unwind_Reason_Code add_call(struct _Unwind_Context *context, void *data) {
    stack_sample *taken = data;
    int was_interrupted;
    const uintptr_t next = _Unwind_GetIPInfo(context, &was_interrupted);
    taken->is_past_handler |= was_interrupted;
    if (!taken->is_past_handler)
        return _URC_NO_REASON;
    if (taken->count == MOST_CALLS || _Unwind_GetCFA(context) >= taken->runner_stack)
        return _URC_END_OF_STACK;

    /* A call may be a function's last instruction, and then returns to another function. */
    taken->calls[taken->count++] = (code_place){.address = was_interrupted ? next : next - 1,
                                                .start = _Unwind_GetRegionStart(context)};
    return _URC_NO_REASON;
}

/* With glibc 2.35 or later, libgcc's unwinder takes no lock and allocates nothing. */
static void take_stack(G_GNUC_UNUSED int number, siginfo_t *info, G_GNUC_UNUSED void *context) {
    const guint index = sampler.count++;
    if (info->si_code != SI_TIMER || index >= MOST_SAMPLES)
        return;

    const int saved_errno = errno;
    sampler.samples[index] = ((const stream_alarm *)info->si_value.sival_ptr)->due;
    _Unwind_Backtrace(add_call, &sampler.samples[index]);
    sampler.samples[index].in_python = python_calls_take();
    errno = saved_errno;
}

/* Steps of the golden ratio cover the range evenly, whichever frames are the slow ones. */
static gint64 sampling_time_ns(gint64 frame_id) {
    const double share = (double)(guint32)((guint64)frame_id * 0x9e3779b9u) / G_MAXUINT32;
    return sampler.from_ns + (gint64)(share * (double)(sampler.to_ns - sampler.from_ns));
}

static void arm(stream_alarm *alarm) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = SAMPLING_SIGNAL,
                             .sigev_value.sival_ptr = alarm,
                             ._sigev_un._tid = gettid()};
    const struct itimerspec once = {.it_value = bg_timespec(MAX(1, alarm->due.after_ns))};
    alarm->is_armed = timer_create(CLOCK_MONOTONIC, &event, &alarm->timer) == 0;
    if (alarm->is_armed)
        timer_settime(alarm->timer, 0, &once, NULL);
}

static void observe(G_GNUC_UNUSED void *context, const void *tag, bg_edge edge,
                    G_GNUC_UNUSED int64_t ns) {
    const replay_frame *frame = tag;
    stream_alarm *alarm = &sampler.alarms[frame->stream];
    if (edge == BG_BACKEND_BEGIN && frame->frame_id >= 0 && sampler.count < MOST_SAMPLES) {
        alarm->due.frame_id = frame->frame_id;
        alarm->due.after_ns = sampling_time_ns(frame->frame_id);
        alarm->due.runner_stack = (uintptr_t)__builtin_dwarf_cfa();
        arm(alarm);
    } else if (edge == BG_BACKEND_END && alarm->is_armed) {
        timer_delete(alarm->timer);
        alarm->is_armed = FALSE;
    }
}

/* The subject is not loaded until the first round. */
static void before_round(G_GNUC_UNUSED void *context) {
    static gboolean is_prepared;
    if (!is_prepared)
        python_calls_prepare();
    is_prepared = TRUE;
}

void sampler_attach(replay_hooks *hooks, const char *when) {
    char *rest;
    sampler.from_ns = g_ascii_strtoll(when, &rest, 10);
    sampler.to_ns = MAX(sampler.from_ns, g_ascii_strtoll(rest, NULL, 10));
    sampler.alarms = g_new0(stream_alarm, (gsize)option_specs[OPT_STREAMS].max);

    const struct sigaction action = {.sa_sigaction = take_stack,
                                     .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(SAMPLING_SIGNAL, &action, NULL);
    hooks->before_round = before_round;
    hooks->observe = observe;
}

/* A frame that lasted until its sample only by waiting for a CPU was in innocent code. */
static gboolean was_slow_by_itself(const stack_sample *taken, const samples *rows) {
    if ((gsize)taken->frame_id >= rows->count)
        return FALSE;

    const sample *row = &rows->rows[taken->frame_id];
    const double own_ms = sample_ms(row, SPAN_BACKEND) - sample_wait_ms(row, SPAN_BACKEND);
    return own_ms * 1e6 >= 0.9 * (double)taken->after_ns;
}

static void add_named(GPtrArray *stacks, const stack_sample *taken, function_names *names) {
    g_autofree char *python_function = NULL;
    g_auto(GStrv) python_calls = python_calls_read(taken->in_python, &python_function);
    if (python_calls) {
        stacks_add(stacks, python_function, python_calls);
        return;
    }

    /* The outermost call is the stage's member, unless the stack was too deep to reach that. */
    const guint count = taken->count - (taken->count < MOST_CALLS);
    char *calls[MOST_CALLS + 1] = {0};
    const char *own = NULL;
    for (guint i = 0, named = 0; i < count; i++) {
        /* A recursion counts once, or each of its depths would be a stack of its own. */
        const named_function *function = function_at(names, taken->calls[i]);
        if (named == 0 || !g_str_equal(calls[named - 1], function->name))
            calls[named++] = function->name;
        if (!own && function->is_subjects)
            own = function->name;
    }
    stacks_add(stacks, own ? own : calls[0], calls);
}

gboolean sampler_save(const replay *played, const samples *rows, const char *folder,
                      GError **error) {
    g_autoptr(function_names) names = function_names_new(played->provider);
    g_autoptr(GPtrArray) stacks = stacks_new();
    for (guint i = 0; i < MIN(sampler.count, MOST_SAMPLES); i++) {
        const stack_sample *taken = &sampler.samples[i];
        if (taken->count > 1 && was_slow_by_itself(taken, rows))
            add_named(stacks, taken, names);
    }
    return stacks_write(stacks, folder, error);
}
