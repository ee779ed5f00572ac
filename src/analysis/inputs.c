#include "analysis/inputs.h"

#include "samples/statistics.h"

/* What makes an input crowded, beside the middle one. */
#define TIMES_THE_CANDIDATES 2
#define FURTHER_CANDIDATES 8
#define TIMES_THE_DECODE 1.5

static input_latency summarise(const GPtrArray *frames) {
    g_autofree double *decode_ms = g_new(double, frames->len);
    g_autofree double *stage_ms = g_new(double, frames->len);
    input_latency self = {.frames = frames->len};
    for (guint i = 0; i < frames->len; i++) {
        const phased_frame *frame = frames->pdata[i];
        decode_ms[i] = (double)frame->phases_ns[DECODE] / 1e6;
        stage_ms[i] = sample_ms(frame->row, SPAN_STAGE);
        self.stage_max_ms = MAX(self.stage_max_ms, stage_ms[i]);
        self.candidates = frame->row->candidates;
    }

    self.decode_p50_ms = percentile_of(decode_ms, frames->len, 0.5);
    self.stage_p50_ms = percentile_of(stage_ms, frames->len, 0.5);
    return self;
}

/* Never a mean of two, which a crowded one of the two would raise. */
static double lower_median(const double *values, gsize count) {
    g_auto(distribution) all = distribution_of(values, count);
    return all.sorted[(count - 1) / 2];
}

static void mark_crowded(input_latency *inputs, guint count) {
    g_autofree double *candidates = g_new(double, count);
    g_autofree double *decode_ms = g_new(double, count);
    for (guint i = 0; i < count; i++) {
        candidates[i] = inputs[i].candidates;
        decode_ms[i] = inputs[i].decode_p50_ms;
    }

    const double many = TIMES_THE_CANDIDATES * lower_median(candidates, count) + FURTHER_CANDIDATES;
    const double long_ms = TIMES_THE_DECODE * lower_median(decode_ms, count);
    for (guint i = 0; i < count; i++)
        inputs[i].crowded = candidates[i] >= many && decode_ms[i] >= long_ms;
}

input_latency *inputs_latency(const samples *rows, const phased_frame *frames,
                              const GPtrArray *left_out) {
    const guint count = rows->inputs->len;
    g_autoptr(GPtrArray) by_input = g_ptr_array_new_full(count, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < count; i++)
        g_ptr_array_add(by_input, g_ptr_array_new());

    g_autoptr(GHashTable) is_left_out = g_hash_table_new(NULL, NULL);
    for (guint i = 0; left_out && i < left_out->len; i++)
        g_hash_table_add(is_left_out, left_out->pdata[i]);
    for (const phased_frame *frame = frames; frame < frames + rows->count; frame++)
        if (!g_hash_table_contains(is_left_out, frame))
            g_ptr_array_add(by_input->pdata[frame->row->input], (gpointer)frame);
    for (guint i = 0; left_out && i < left_out->len; i++) {
        GPtrArray *others = by_input->pdata[((phased_frame *)left_out->pdata[i])->row->input];
        if (others->len == 0)
            g_ptr_array_add(others, left_out->pdata[i]);
    }

    input_latency *inputs = g_new(input_latency, count);
    for (guint i = 0; i < count; i++) {
        inputs[i] = summarise(by_input->pdata[i]);
        inputs[i].name = rows->inputs->pdata[i];
    }

    mark_crowded(inputs, count);
    return inputs;
}
