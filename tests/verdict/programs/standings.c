/* Reads a history from each line of stdin, and prints its verdict and standings as a line.
 *
 * A history is {"launched": [{"result", "held", "finished", "damaged", "bare"}...], "folders":
 * [[...]...]}. `held` and each folder are indices into `launched`. */
#include "analysis/history.h"
#include "verdict/order.h"

static attempt *attempt_at(const GPtrArray *launched, const json_t *indices, size_t i) {
    return launched->pdata[json_integer_value(json_array_get(indices, i))];
}

static void attempt_free(gpointer self) {
    result_unref(((attempt *)self)->record);
    g_free(self);
}

static void launch(GPtrArray *launched, const json_t *entry) {
    g_autoptr(GError) error = NULL;
    attempt *added = g_new0(attempt, 1);
    added->record = result_from_json(json_at(entry, "result"), &error);
    g_assert_no_error(error);
    added->finished = json_is_true(json_at(entry, "finished"));
    added->damaged = json_is_true(json_at(entry, "damaged"));
    added->folder = json_is_true(json_at(entry, "bare")) ? NULL : (char *)"evidence";

    const json_t *indices = json_at(entry, "held");
    g_autoptr(GPtrArray) held = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(indices); i++)
        g_ptr_array_add(held, attempt_at(launched, indices, i)->record->request);
    added->record->request->identity.after = order_latest(held);
    g_ptr_array_add(launched, added);
}

static void folder_free(gpointer data) {
    results_folder *self = data;
    g_ptr_array_unref(self->standings);
    g_ptr_array_unref(self->attempts);
    g_ptr_array_unref(self->problems);
    g_free(self);
}

static results_folder *folder_of(const GPtrArray *launched, const json_t *indices) {
    results_folder *self = g_new0(results_folder, 1);
    self->place.folder_name = "results";
    self->attempts = g_ptr_array_new_with_free_func(g_free);
    self->problems = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(indices); i++) {
        attempt *copy = g_memdup2(attempt_at(launched, indices, i), sizeof(attempt));
        copy->place = &self->place;
        g_ptr_array_add(self->attempts, copy);
    }

    g_autoptr(timeline) past = timeline_new(self->attempts);
    self->standings = standings_of(past);
    return self;
}

static json_t *judge(const json_t *asked) {
    g_autoptr(GPtrArray) launched = g_ptr_array_new_with_free_func(attempt_free);
    for (size_t i = 0; i < json_array_size(json_at(asked, "launched")); i++)
        launch(launched, json_array_get(json_at(asked, "launched"), i));

    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(folder_free);
    for (size_t i = 0; i < json_array_size(json_at(asked, "folders")); i++)
        g_ptr_array_add(folders, folder_of(launched, json_array_get(json_at(asked, "folders"), i)));

    g_autoptr(history) all = history_new(folders);
    json_t *scenarios = json_array();
    for (guint i = 0; i < all->standings->len; i++) {
        const standing *next = all->standings->pdata[i];
        json_array_append_new(scenarios,
                              json_pack("{s:s, s:s, s:s, s:s?}", "scenario_id", next->id, "machine",
                                        next->machine, "status", status_name(next->status),
                                        "next_step", next->next_step));
    }
    return json_pack("{s:s, s:o}", "status", status_name(all->status), "scenarios", scenarios);
}

int main(void) {
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length; (length = getline(&line, &capacity, stdin)) > 0;) {
        g_autoptr(json_t) asked = json_parse(line, (gsize)length, NULL), verdict = judge(asked);
        g_autofree char *text = json_format(verdict, JSON_COMPACT);
        puts(text);
    }
    free(line);
    return 0;
}
