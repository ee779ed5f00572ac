#include "samples/samples.h"

#include "base/error.h"
#include "base/files.h"
#include "samples/csv.h"

#define REQUIRED_HEADER                                                                            \
    "frame_id,stream,input,release_ns,stage_begin_ns,backend_begin_ns,"                            \
    "backend_end_ns,stage_end_ns,candidates,boxes,cpu,preemptions,page_faults"
#define FULL_HEADER REQUIRED_HEADER ",cpu_wait_ns"

enum {
    FRAME_ID,
    STREAM,
    INPUT,
    RELEASE,
    STAGE_BEGIN,
    BACKEND_BEGIN,
    BACKEND_END,
    STAGE_END,
    CANDIDATES,
    BOXES,
    CPU,
    PREEMPTIONS,
    PAGE_FAULTS,
    CPU_WAIT,
    COLUMNS
};

const span_component span_components[SPAN_COMPONENTS] = {
    [SPAN_BACKEND] = {"boxdecode_backend_wall_v2", "Run", "backend"},
    [SPAN_STAGE] = {"boxdecode_stage_wall_v2", "Exec", "stage"},
};

const char *component_of_kernel(const char *kernel_name) {
    return g_str_equal(kernel_name, BACKEND_ENVELOPE) ? span_components[SPAN_BACKEND].id
                                                      : kernel_name;
}

const char *component_named(const char *name) {
    for (int span = 0; span < SPAN_COMPONENTS; span++)
        if (g_str_equal(name, span_components[span].title))
            return span_components[span].id;
    return component_of_kernel(name);
}

int span_of_component(const char *id) {
    for (int span = 0; span < SPAN_COMPONENTS; span++)
        if (g_str_equal(id, span_components[span].id))
            return span;
    return -1;
}

gint64 sample_begin(const sample *row, span_kind span) {
    if (span == SPAN_BACKEND)
        return row->backend_begin_ns;
    return span == SPAN_STAGE ? row->stage_begin_ns : row->release_ns;
}

gint64 sample_end(const sample *row, span_kind span) {
    if (span == SPAN_BACKEND)
        return row->backend_end_ns;
    return span == SPAN_LATENESS ? row->stage_begin_ns : row->stage_end_ns;
}

double sample_ms(const sample *row, span_kind span) {
    return (double)(sample_end(row, span) - sample_begin(row, span)) / 1e6;
}

gint64 wait_within(gint64 wait_ns, gint64 whole_ns, gint64 part_ns) {
    return CLAMP(wait_ns - (whole_ns - part_ns), 0, part_ns);
}

double sample_wait_ms(const sample *row, span_kind span) {
    const gint64 stage_ns = row->stage_end_ns - row->stage_begin_ns;
    if (span == SPAN_LATENESS)
        return 0;

    const gint64 part_ns = MIN(sample_end(row, span) - sample_begin(row, span), stage_ns);
    return (double)wait_within(row->cpu_wait_ns, stage_ns, part_ns) / 1e6;
}

guint64 span_fingerprint(gint64 frame_id, gint64 begin_ns, gint64 end_ns) {
    const guint64 odd = 0x9e3779b97f4a7c15;
    guint64 mixed = (((guint64)frame_id * odd + (guint64)begin_ns) * odd + (guint64)end_ns) * odd;
    return mixed ^ mixed >> 32;
}

samples *samples_new(gsize capacity) {
    pages memory = {0};
    if (!pages_reserve(&memory, MAX(capacity, 1) * sizeof(sample)))
        return NULL;

    samples *self = g_new(samples, 1);
    *self = (samples){
        .rows = memory.data, .inputs = g_ptr_array_new_with_free_func(g_free), .memory = memory};
    return self;
}

void samples_free(samples *self) {
    pages_clear(&self->memory);
    g_ptr_array_unref(self->inputs);
    g_free(self);
}

gboolean samples_append(samples *self, const sample *row, GError **error) {
    if (self->count == SAMPLES_MAX)
        return FAIL(error, "more than the limit of %d rows", SAMPLES_MAX);
    if (!pages_reserve(&self->memory, (self->count + 1) * sizeof *row))
        return FAIL(error, "out of memory after %zu samples", self->count);

    self->rows = self->memory.data;
    self->rows[self->count++] = *row;
    return TRUE;
}

static int column_count(const samples *self) {
    return self->has_waits ? COLUMNS : COLUMNS - 1;
}

static void write_row(const samples *self, const sample *row, csv_writer *writer) {
    const gint64 values[COLUMNS] = {
        [FRAME_ID] = row->frame_id,
        [STREAM] = row->stream,
        [RELEASE] = row->release_ns,
        [STAGE_BEGIN] = row->stage_begin_ns,
        [BACKEND_BEGIN] = row->backend_begin_ns,
        [BACKEND_END] = row->backend_end_ns,
        [STAGE_END] = row->stage_end_ns,
        [CANDIDATES] = row->candidates,
        [BOXES] = row->boxes,
        [CPU] = row->cpu,
        [PREEMPTIONS] = row->preemptions,
        [PAGE_FAULTS] = row->page_faults,
        [CPU_WAIT] = row->cpu_wait_ns,
    };

    const int columns = column_count(self);
    for (int column = 0; column < columns; column++)
        if (column == INPUT)
            csv_put_text(writer, self->inputs->pdata[row->input], FALSE);
        else
            csv_put_integer(writer, values[column], column == columns - 1);
}

gboolean samples_write(const samples *self, const char *path, GError **error) {
    csv_writer *writer = csv_create(path, self->has_waits ? FULL_HEADER : REQUIRED_HEADER, error);
    if (!writer)
        return FALSE;

    for (const sample *row = self->rows; row < self->rows + self->count; row++)
        write_row(self, row, writer);
    return csv_finish(writer, error);
}

static gboolean is_timestamp(int column) {
    return column >= RELEASE && column <= STAGE_END;
}

static gboolean read_number(sheet_cell cell, int column, gint64 *value) {
    const gboolean is_wide = column == FRAME_ID || column == CPU_WAIT || is_timestamp(column);
    const gint64 least = column == CPU ? -1 : 0, most = is_wide ? G_MAXINT64 : G_MAXINT32;
    return sheet_integer(cell, value) && *value >= least && *value <= most;
}

static gboolean read_numbers(const sheet_row *row, char *const *names, int columns,
                             gint64 values[COLUMNS], GError **error) {
    if (row->count > (guint)columns)
        return FAIL(error, "line %zu has more than %d cells", row->line, columns);

    for (int column = 0; column < columns; column++) {
        if (column != INPUT && !read_number(sheet_at(row, (guint)column), column, &values[column]))
            return FAIL(error, "line %zu: %s is missing, negative or not a plain whole number",
                        row->line, names[column]);
        if (is_timestamp(column) && column > RELEASE && values[column] < values[column - 1])
            return FAIL(error, "line %zu: %s is earlier than %s", row->line, names[column],
                        names[column - 1]);
    }
    return TRUE;
}

static sample sample_from(const gint64 values[COLUMNS]) {
    return (sample){
        .frame_id = values[FRAME_ID],
        .stream = (guint32)values[STREAM],
        .input = (guint32)values[INPUT],
        .release_ns = values[RELEASE],
        .stage_begin_ns = values[STAGE_BEGIN],
        .backend_begin_ns = values[BACKEND_BEGIN],
        .backend_end_ns = values[BACKEND_END],
        .stage_end_ns = values[STAGE_END],
        .candidates = (guint32)values[CANDIDATES],
        .boxes = (guint32)values[BOXES],
        .cpu = (gint32)values[CPU],
        .preemptions = (guint32)values[PREEMPTIONS],
        .page_faults = (guint32)values[PAGE_FAULTS],
        .cpu_wait_ns = values[CPU_WAIT],
    };
}

static guint32 input_index(samples *self, GHashTable *known, const char *name) {
    gpointer index;
    if (g_hash_table_lookup_extended(known, name, NULL, &index))
        return GPOINTER_TO_UINT(index);
    g_hash_table_insert(known, g_strdup(name), GUINT_TO_POINTER(self->inputs->len));
    g_ptr_array_add(self->inputs, g_utf8_make_valid(name, -1));
    return self->inputs->len - 1;
}

static guint hash_frame(gconstpointer row) {
    return (guint)((const sample *)row)->frame_id * 1031 + ((const sample *)row)->stream;
}

static gboolean same_frame(gconstpointer a, gconstpointer b) {
    const sample *first = a, *second = b;
    return first->frame_id == second->frame_id && first->stream == second->stream;
}

static gboolean frame_ids_rise(const samples *self) {
    for (gsize i = 1; i < self->count; i++)
        if (self->rows[i].frame_id <= self->rows[i - 1].frame_id)
            return FALSE;
    return TRUE;
}

static gboolean check_unique(const samples *self, GError **error) {
    /* That is the usual case, and it needs no memory. */
    if (frame_ids_rise(self))
        return TRUE;

    g_autoptr(GHashTable) seen = g_hash_table_new(hash_frame, same_frame);
    for (gsize i = 0; i < self->count; i++)
        if (!g_hash_table_add(seen, &self->rows[i]))
            return FAIL(error, "frame %" G_GINT64_FORMAT " is there twice", self->rows[i].frame_id);
    return TRUE;
}

static gboolean read_rows(samples *self, sheet *rest, char *const *names, GError **error) {
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) input = g_string_new("");
    g_auto(sheet_row) cells = {0};
    while (sheet_next(rest, &cells)) {
        gint64 values[COLUMNS] = {0};
        if (!read_numbers(&cells, names, column_count(self), values, error))
            return FALSE;

        values[INPUT] = input_index(self, known, csv_text(sheet_at(&cells, INPUT), input));
        const sample row = sample_from(values);
        if (!samples_append(self, &row, error))
            return FALSE;
    }
    return sheet_check(rest, error) && (self->count > 0 || FAIL(error, "it has no rows"));
}

samples *samples_of_sheet(sheet rest, GError **error) {
    g_autoptr(samples) self = samples_new(0);
    if (!self)
        return FAIL_NULL(error, "out of memory");

    g_auto(sheet_row) first = {0};
    sheet_next(&rest, &first);
    g_auto(GStrv) names = sheet_texts(&first);
    g_autofree char *header = g_strjoinv(",", names);
    self->has_waits = g_str_equal(header, FULL_HEADER);
    if ((!self->has_waits && !g_str_equal(header, REQUIRED_HEADER)) ||
        (int)first.count != column_count(self))
        return FAIL_NULL(
            error, "the header must be this one, whose last column is optional: " FULL_HEADER);

    if (!read_rows(self, &rest, names, error) || !check_unique(self, error))
        return NULL;
    return g_steal_pointer(&self);
}

samples *samples_parse(GBytes *file, GError **error) {
    return samples_of_sheet(sheet_of_bytes(file, ','), error);
}

samples *samples_read(const char *path, GError **error) {
    g_autoptr(GBytes) file = file_map(path, (gsize)SAMPLES_MAX * 512, error);
    if (!file)
        return NULL;

    samples *self = samples_parse(file, error);
    if (!self)
        g_prefix_error(error, "%s: ", path);
    return self;
}
