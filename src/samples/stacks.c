#include "samples/stacks.h"

static void call_stack_free(gpointer data) {
    call_stack *self = data;
    g_free(self->function);
    g_strfreev(self->calls);
    g_free(self);
}

GPtrArray *stacks_new(void) {
    return g_ptr_array_new_with_free_func(call_stack_free);
}

static int by_falling_samples(gconstpointer a, gconstpointer b) {
    const call_stack *first = *(call_stack *const *)a, *second = *(call_stack *const *)b;
    return (first->samples < second->samples) - (first->samples > second->samples);
}

static gboolean has_calls(gconstpointer stack, gconstpointer calls) {
    return g_strv_equal((const char *const *)((const call_stack *)stack)->calls, calls);
}

static void add_samples(GPtrArray *stacks, gint64 samples, const char *function, char **calls) {
    guint index = stacks->len;
    if (!g_ptr_array_find_with_equal_func(stacks, calls, has_calls, &index)) {
        call_stack *added = g_new(call_stack, 1);
        *added = (call_stack){.function = g_strdup(function), .calls = g_strdupv(calls)};
        g_ptr_array_add(stacks, added);
    }

    ((call_stack *)stacks->pdata[index])->samples += samples;
    g_ptr_array_sort(stacks, by_falling_samples);
}

void stacks_add(GPtrArray *stacks, const char *function, char **calls) {
    add_samples(stacks, 1, function, calls);
}

static gint64 samples_in(const GPtrArray *stacks, const char *function) {
    gint64 samples = 0;
    for (guint i = 0; i < stacks->len; i++) {
        const call_stack *stack = stacks->pdata[i];
        samples += g_str_equal(stack->function, function) ? stack->samples : 0;
    }
    return samples;
}

const char *stacks_commonest_function(const GPtrArray *stacks, gint64 *samples, gint64 *total) {
    const char *commonest = NULL;
    *samples = *total = 0;
    for (guint i = 0; i < stacks->len; i++) {
        const call_stack *stack = stacks->pdata[i];
        const gint64 its_own = samples_in(stacks, stack->function);
        *total += stack->samples;
        if (its_own > *samples) {
            commonest = stack->function;
            *samples = its_own;
        }
    }
    return commonest;
}

json_t *stacks_to_json(const GPtrArray *stacks) {
    json_t *list = json_array();
    for (guint i = 0; i < stacks->len; i++) {
        const call_stack *stack = stacks->pdata[i];
        json_array_append_new(
            list, json_pack("{s:I, s:o, s:o}", "samples", (json_int_t)stack->samples, "function",
                            json_text(stack->function), "calls", json_from_strv(stack->calls)));
    }
    return list;
}

gboolean stacks_write(const GPtrArray *stacks, const char *folder, GError **error) {
    g_autofree char *path = g_build_filename(folder, STACKS_FILE, NULL);
    g_autoptr(json_t) document = json_pack("{s:o}", "stacks", stacks_to_json(stacks));
    return json_file_write(path, document, error);
}

GPtrArray *stacks_read(const char *folder) {
    g_autofree char *path = g_build_filename(folder, STACKS_FILE, NULL);
    g_autoptr(json_t) document = json_file_read(path, NULL);
    GPtrArray *stacks = stacks_new();

    size_t i;
    json_t *stack;
    json_array_foreach (json_at(document, "stacks"), i, stack) {
        g_auto(GStrv) calls = json_to_strv(json_at(stack, "calls"));
        if (calls)
            add_samples(stacks, (gint32)json_integer_value(json_at(stack, "samples")),
                        json_text_at(stack, "function"), calls);
    }
    return stacks;
}
