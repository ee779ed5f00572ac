#include "samples/samples.h"

#include "base/error.h"
#include "base/files.h"
#include "samples/csv.h"

static const char header[] =
    "frame_id,stream,input,release_ns,stage_begin_ns,backend_begin_ns,"
    "backend_end_ns,stage_end_ns,candidates,boxes,cpu,preemptions,page_faults";
enum { COLUMNS = 13, INPUT_COLUMN = 2, FIRST_TIME = 3, LAST_TIME = 7, CPU_COLUMN = 10 };

const span_component span_components[SPAN_COMPONENTS] = {
    [SPAN_BACKEND] = {"boxdecode_backend_wall_v2", "Run", "backend"},
    [SPAN_STAGE] = {"boxdecode_stage_wall_v2", "Exec", "stage"},
};

int span_of_component(const char *id) {
    for (int span = 0; span < SPAN_COMPONENTS; span++)
        if (g_str_equal(id, span_components[span].id))
            return span;
    return -1;
}

gint64 sample_begin(const sample *row, span_kind span) {
    return span == SPAN_BACKEND ? row->backend_begin_ns
           : span == SPAN_STAGE ? row->stage_begin_ns
                                : row->release_ns;
}

gint64 sample_end(const sample *row, span_kind span) {
    return span == SPAN_BACKEND    ? row->backend_end_ns
           : span == SPAN_LATENESS ? row->stage_begin_ns
                                   : row->stage_end_ns;
}

double sample_ms(const sample *row, span_kind span) {
    return (double)(sample_end(row, span) - sample_begin(row, span)) / 1e6;
}

guint64 span_fingerprint(gint64 frame_id, gint64 begin_ns, gint64 end_ns) {
    const guint64 odd = 0x9e3779b97f4a7c15;
    guint64 mixed = (((guint64)frame_id * odd + (guint64)begin_ns) * odd + (guint64)end_ns) * odd;
    return mixed ^ mixed >> 32;
}

samples *samples_new(gsize capacity) {
    sample *rows = g_try_new(sample, MAX(capacity, 1));
    if (!rows)
        return NULL;
    samples *self = g_new(samples, 1);
    *self = (samples){rows, 0, g_ptr_array_new_with_free_func(g_free)};
    return self;
}

void samples_free(samples *self) {
    g_free(self->rows);
    g_ptr_array_unref(self->inputs);
    g_free(self);
}

gboolean samples_write(const samples *self, const char *path, GError **error) {
    csv_writer *writer = csv_create(path, header, error);
    if (!writer)
        return FALSE;
    for (const sample *r = self->rows; r < self->rows + self->count; r++) {
        const gint64 values[COLUMNS] = {r->frame_id,
                                        r->stream,
                                        0,
                                        r->release_ns,
                                        r->stage_begin_ns,
                                        r->backend_begin_ns,
                                        r->backend_end_ns,
                                        r->stage_end_ns,
                                        r->candidates,
                                        r->boxes,
                                        r->cpu,
                                        r->preemptions,
                                        r->page_faults};
        for (int column = 0; column < COLUMNS; column++)
            if (column == INPUT_COLUMN)
                csv_put_text(writer, self->inputs->pdata[r->input], FALSE);
            else
                csv_put_integer(writer, values[column], column == COLUMNS - 1);
    }
    return csv_finish(writer, error);
}

static gboolean read_row(csv_reader *reader, char *const *names, gint64 v[COLUMNS], GString *input,
                         GError **error) {
    const gsize line = reader->line;
    for (int column = 0; column < COLUMNS; column++) {
        gboolean is_time = column >= FIRST_TIME && column <= LAST_TIME;
        gint64 most = column == 0 || is_time ? G_MAXINT64 : G_MAXINT32;
        if (column == INPUT_COLUMN ? !csv_text(reader, input, FALSE)
                                   : !csv_integer(reader, &v[column], column == COLUMNS - 1) ||
                                         v[column] < -(column == CPU_COLUMN) || v[column] > most)
            return FAIL(error,
                        "line %zu: %s is missing or not a plain whole number, or the row does not "
                        "have %d fields",
                        line, names[column], COLUMNS);
        if (is_time && column > FIRST_TIME && v[column] < v[column - 1])
            return FAIL(error, "line %zu: %s is earlier than %s", line, names[column],
                        names[column - 1]);
    }
    return TRUE;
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

static gboolean check_unique(const samples *self, GError **error) {
    gsize rising = 1;
    while (rising < self->count && self->rows[rising].frame_id > self->rows[rising - 1].frame_id)
        rising++;
    g_autoptr(GHashTable) seen = g_hash_table_new(hash_frame, same_frame);
    for (gsize i = 0; rising < self->count && i < self->count; i++)
        if (!g_hash_table_add(seen, &self->rows[i]))
            return FAIL(error, "frame %" G_GINT64_FORMAT " is there twice", self->rows[i].frame_id);
    return self->count > 0 || FAIL(error, "it has no rows");
}

samples *samples_parse(GBytes *file, GError **error) {
    csv_reader reader = csv_start(file);
    g_auto(GStrv) names = csv_header(&reader);
    g_autofree char *found = g_strjoinv(",", names);
    if (!g_str_equal(found, header) || g_strv_length(names) != COLUMNS)
        return FAIL_NULL(error, "the first line must be this header, in UTF-8 and with commas: %s",
                         header);
    const gsize shortest_row = 2 * COLUMNS - 1,
                capacity = MIN(g_bytes_get_size(file) / shortest_row, SAMPLES_MAX);
    g_autoptr(samples) self = samples_new(capacity);
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) input = g_string_new("");
    if (!self)
        return FAIL_NULL(error, "out of memory");
    for (gint64 v[COLUMNS] = {0}; csv_has_row(&reader);) {
        if (self->count == capacity)
            return FAIL_NULL(error, "more than the limit of %d rows", SAMPLES_MAX);
        if (!read_row(&reader, names, v, input, error))
            return NULL;
        self->rows[self->count++] = (sample){v[0],
                                             v[3],
                                             v[4],
                                             v[5],
                                             v[6],
                                             v[7],
                                             v[1],
                                             input_index(self, known, input->str),
                                             v[8],
                                             v[9],
                                             v[11],
                                             v[12],
                                             (gint32)v[CPU_COLUMN]};
    }
    return check_unique(self, error) ? g_steal_pointer(&self) : NULL;
}

samples *samples_read(const char *path, GError **error) {
    g_autoptr(GBytes) file = file_map(path, (gsize)SAMPLES_MAX * 512, error);
    samples *self = file ? samples_parse(file, error) : NULL;
    if (file && !self)
        g_prefix_error(error, "%s: ", path);
    return self;
}
