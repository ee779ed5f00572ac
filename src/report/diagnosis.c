#include "report/diagnosis.h"

#include "samples/stacks.h"

enum { MOST_INPUTS_SHOWN = 15, MOST_STACKS_SHOWN = 3, MOST_CALLS_SHOWN = 8 };

static const struct {
    const char *key, *title;
} parts[PARTS] = {[COMPUTING] = {"computing", "computing"},
                  [FAULTING] = {"page_faults", "page faults"},
                  [SLEEPING] = {"sleeping", "sleeping"},
                  [WAITING] = {"waiting", "waiting for a CPU"}};

static json_t *frame_to_json(const diagnosis *self, const phased_frame *frame) {
    json_t *phases = json_object();
    for (int phase = 0; phase < PHASES; phase++)
        json_object_set_new(phases, phase_names[phase], json_integer(frame->phases_ns[phase]));

    json_t *split = json_object();
    for (int part = 0; part < PARTS; part++)
        json_object_set_new(split, parts[part].key, json_integer(frame->parts_ns[part]));

    const sample *row = frame->row;
    json_t *object = json_object();
    json_object_set_new(object, "frame_id", json_integer(row->frame_id));
    json_object_set_new(object, "input", json_text(self->rows->inputs->pdata[row->input]));
    json_object_set_new(object, "candidates", json_integer(row->candidates));
    json_object_set_new(object, "preemptions", json_integer(row->preemptions));
    json_object_set_new(object, "page_faults", json_integer(row->page_faults));
    json_object_set_new(object, "allocations", json_integer(frame->costs[COST_ALLOCATIONS]));
    json_object_set_new(object, "allocated_bytes",
                        json_integer(frame->costs[COST_ALLOCATED_BYTES]));
    json_object_set_new(object, "stage_ns", json_integer(row->stage_end_ns - row->stage_begin_ns));
    json_object_set_new(object, "phases_ns", phases);
    json_object_set_new(object, "parts_ns", split);
    return object;
}

static json_t *input_to_json(const input_latency *input) {
    json_t *object = json_object();
    json_object_set_new(object, "input", json_text(input->name));
    json_object_set_new(object, "frames", json_integer((json_int_t)input->frames));
    json_object_set_new(object, "candidates", json_integer(input->candidates));
    json_object_set_new(object, "decode_p50_ms", json_real(input->decode_p50_ms));
    json_object_set_new(object, "stage_p50_ms", json_real(input->stage_p50_ms));
    json_object_set_new(object, "stage_max_ms", json_real(input->stage_max_ms));
    json_object_set_new(object, "crowded", json_boolean(input->crowded));
    return object;
}

static void add_measurements(const diagnosis *self, json_t *object) {
    json_t *inputs = json_array();
    for (guint i = 0; i < self->rows->inputs->len; i++)
        json_array_append_new(inputs, input_to_json(&self->inputs[i]));

    json_object_set_new(object, "remarks", json_pack("[s*]", self->remark));
    json_object_set_new(object, "typical", frame_to_json(self, self->typical));
    json_object_set_new(object, "slow", frame_to_json(self, self->slow));
    json_object_set_new(object, "inputs", inputs);
    json_object_set(object, "counters", self->counters ? self->counters : json_null());
}

json_t *diagnosis_to_json(const diagnosis *self) {
    json_t *slowest = json_array();
    for (int rank = 0; rank < DIAGNOSIS_SLOWEST && self->slowest[rank]; rank++)
        json_array_append_new(slowest, frame_to_json(self, self->slowest[rank]));

    g_autofree char *next_step = diagnosis_next_step(self);
    json_t *object = json_object();
    json_object_set_new(object, "finding", json_string(self->finding));
    json_object_set_new(object, "explanation", json_text(self->explanation));
    json_object_set_new(object, "next_step", json_text(next_step));
    json_object_set_new(object, "period", self->period ? json_integer(self->period) : json_null());
    json_object_set_new(object, "stacks",
                        self->stacks ? stacks_to_json(self->stacks) : json_array());
    json_object_set_new(object, "slowest", slowest);
    if (self->rows)
        add_measurements(self, object);
    if (self->trace)
        json_object_set(object, "trace", self->trace);

    if (self->is_repeat) {
        json_object_set_new(object, "reproduced", json_boolean(self->reproduced));
        json_object_set_new(object, "changed",
                            self->changed ? json_from_strv(self->changed) : json_array());
    }
    return object;
}

/* The rows of the table of phases that come before and after the phases themselves. */
enum { FRAME_ROW = -1, STAGE_ROW = PHASES };

static const char *row_title(int row) {
    if (row == FRAME_ROW)
        return "frame";
    return row == STAGE_ROW ? "whole stage" : phase_names[row];
}

static void add_cell(text_table *table, const phased_frame *frame, int row) {
    if (!frame)
        table_add(table, "-");
    else if (row == FRAME_ROW)
        table_add(table, "%" G_GINT64_FORMAT, frame->row->frame_id);
    else if (row == STAGE_ROW)
        table_add(table, "%.2f", sample_ms(frame->row, SPAN_STAGE) * 1e3);
    else
        table_add(table, "%.2f", (double)frame->phases_ns[row] / 1e3);
}

text_table *phases_table(const diagnosis *self) {
    static const char *const titles[] = {"phase (µs)", ">typical", ">slowest", ">2nd",
                                         ">3rd",       ">4th",     ">5th",     NULL};
    text_table *table = table_new(titles);
    if (!self->rows)
        return table;

    for (int row = FRAME_ROW; row <= STAGE_ROW; row++) {
        table_add(table, "%s", row_title(row));
        add_cell(table, self->typical, row);
        for (int rank = 0; rank < DIAGNOSIS_SLOWEST; rank++)
            add_cell(table, self->slowest[rank], row);
    }
    return table;
}

static void add_pair(text_table *table, const char *title, gint64 typical, gint64 slow) {
    table_add(table, "%s", title);
    table_add(table, "%" G_GINT64_FORMAT, typical);
    table_add(table, "%" G_GINT64_FORMAT, slow);
}

text_table *parts_table(const diagnosis *self) {
    static const char *const titles[] = {"the decoding thread", ">typical frame", ">slow frame",
                                         NULL};
    text_table *table = table_new(titles);
    const phased_frame *typical = self->typical, *slow = self->slow;
    if (!self->rows || !typical->has_costs)
        return table;

    for (int part = 0; part < PARTS; part++) {
        table_add(table, "%s (µs)", parts[part].title);
        table_add(table, "%.2f", (double)typical->parts_ns[part] / 1e3);
        table_add(table, "%.2f", (double)slow->parts_ns[part] / 1e3);
    }

    add_pair(table, "page faults", typical->row->page_faults, slow->row->page_faults);
    add_pair(table, "allocations", typical->costs[COST_ALLOCATIONS], slow->costs[COST_ALLOCATIONS]);
    add_pair(table, "allocated bytes", typical->costs[COST_ALLOCATED_BYTES],
             slow->costs[COST_ALLOCATED_BYTES]);
    return table;
}

static void add_stack(text_table *table, const call_stack *stack) {
    table_add(table, "%" G_GINT64_FORMAT, stack->samples);
    table_add(table, "%s", stack->calls[0]);
    for (guint i = 1; stack->calls[i] && i <= MOST_CALLS_SHOWN; i++) {
        table_add(table, "%s", "");
        table_add(table, "  from %s", i < MOST_CALLS_SHOWN ? stack->calls[i] : "...");
    }
}

text_table *stacks_table(const diagnosis *self) {
    static const char *const titles[] = {">samples", "where slow frames were", NULL};
    text_table *table = table_new(titles);
    const guint count = self->stacks ? self->stacks->len : 0;
    for (guint i = 0; i < MIN(count, MOST_STACKS_SHOWN); i++)
        add_stack(table, self->stacks->pdata[i]);
    return table;
}

text_table *inputs_table(const diagnosis *self) {
    static const char *const titles[] = {
        "input (ms)", ">frames", ">candidates", ">decode p50", ">stage p50", ">max", "", NULL};
    text_table *table = table_new(titles);
    if (!self->rows)
        return table;

    guint left_out = 0;
    for (guint i = 0; i < self->rows->inputs->len; i++) {
        const input_latency *input = &self->inputs[i];
        if (i >= MOST_INPUTS_SHOWN && !input->crowded) {
            left_out++;
            continue;
        }

        table_add(table, "%s", input->name);
        table_add(table, "%zu", input->frames);
        table_add(table, "%u", input->candidates);
        table_add(table, "%.4f", input->decode_p50_ms);
        table_add(table, "%.4f", input->stage_p50_ms);
        table_add(table, "%.4f", input->stage_max_ms);
        table_add(table, "%s", input->crowded ? "crowded" : "");
    }

    if (self->not_of_inputs > 0)
        g_ptr_array_add(
            table->notes,
            g_strdup_printf("Without the %u slow frames, which come by count and not by input",
                            self->not_of_inputs));
    if (left_out > 0)
        g_ptr_array_add(table->notes, g_strdup_printf("--json has the %u others", left_out));
    return table;
}
