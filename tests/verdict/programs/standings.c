/* Reads a history from each line of stdin, and prints its verdict and standings as a line.
 *
 * A history is {"launched": [{"result", "held", "finished", "damaged"}...], "arrived": [...]},
 * where `held` and `arrived` are indices into `launched`. */
#include "verdict/standings.h"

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

    const json_t *indices = json_at(entry, "held");
    g_autoptr(GPtrArray) held = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(indices); i++)
        g_ptr_array_add(held, attempt_at(launched, indices, i)->record->request);
    added->record->request->identity.after = order_latest(held);
    g_ptr_array_add(launched, added);
}

static json_t *judge(const json_t *history) {
    g_autoptr(GPtrArray) launched = g_ptr_array_new_with_free_func(attempt_free);
    for (size_t i = 0; i < json_array_size(json_at(history, "launched")); i++)
        launch(launched, json_array_get(json_at(history, "launched"), i));

    const json_t *indices = json_at(history, "arrived");
    g_autoptr(GPtrArray) arrived = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(indices); i++)
        g_ptr_array_add(arrived, attempt_at(launched, indices, i));

    g_autoptr(GPtrArray) standings =
        standings_judge(arrived, &(advice_place){.folder_name = "results"});
    json_t *scenarios = json_array();
    for (guint i = 0; i < standings->len; i++) {
        const standing *next = standings->pdata[i];
        json_array_append_new(scenarios,
                              json_pack("{s:s, s:s, s:s, s:s?}", "scenario_id", next->id, "machine",
                                        next->machine, "status", status_name(next->status),
                                        "next_step", next->next_step));
    }

    status verdict = standings_verdict(standings, json_is_true(json_at(history, "unreadable")));
    return json_pack("{s:s, s:o}", "status", status_name(verdict), "scenarios", scenarios);
}

int main(void) {
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length; (length = getline(&line, &capacity, stdin)) > 0;) {
        g_autoptr(json_t) history = json_parse(line, (gsize)length, NULL), verdict = judge(history);
        g_autofree char *text = json_format(verdict, JSON_COMPACT);
        puts(text);
    }
    free(line);
    return 0;
}
