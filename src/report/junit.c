#include "report/markup.h"
#include "report/report.h"

typedef struct {
    GString *cases;
    guint tests, failures, errors, skipped;
    char *suffix; /* keeps names unique over several folders */
} suite;

static void add_case(suite *self, const char *scenario, const char *component, double seconds,
                     status verdict_status, const char *code, const char *text,
                     const char *output) {
    markup(self->cases, "    <testcase classname=\"boxgate.%s\" name=\"%s%s%s%s\" time=\"%.6f\">\n",
           scenario, scenario, *component ? "/" : "", component, self->suffix, seconds);
    gboolean regression = g_str_has_prefix(code, "REGRESSION_");
    const char *element = verdict_status == STATUS_SKIP ? "skipped"
                          : regression                  ? "failure"
                                                        : "error";
    self->tests++;
    if (verdict_status != STATUS_PASS) {
        ++*(verdict_status == STATUS_SKIP ? &self->skipped
            : regression                  ? &self->failures
                                          : &self->errors);
        markup(self->cases, "      <%s message=\"%s\">%s%s%s</%s>\n", element, text, code,
               *code ? ": " : "", text, element);
    }
    markup(self->cases, "      <system-out>%s</system-out>\n    </testcase>\n", output);
}

static const json_t *with_component(const json_t *list, const char *id) {
    for (size_t i = 0; i < json_array_size(list); i++)
        if (g_str_equal(json_text_at(json_array_get(list, i), "component_id"), id))
            return json_array_get(list, i);
    return NULL;
}

static void add_component(suite *self, const standing *scenario, const char *id) {
    const json_t *meta = json_at(scenario->deciding->result, "run_meta");
    const json_t *entry = with_component(json_at(meta, "component_summary"), id),
                 *failure = with_component(json_at(meta, "component_latency_failures"), id);
    g_autofree char *figures =
        g_strdup_printf("p50 %g ms, p99 %g ms, max %g ms, %.0f samples%s",
                        json_number_at(entry, "p50_ms"), json_number_at(entry, "p99_ms"),
                        json_number_at(entry, "max_ms"), json_number_at(entry, "samples"),
                        json_is_true(json_at(entry, "recomputed")) ? "" : ", not recomputed");
    add_case(self, scenario->id, id, json_number_at(entry, "p99_ms") / 1e3,
             failure ? STATUS_FAIL : STATUS_PASS, json_text_at(failure, "reason_code"),
             json_text_at(failure, "detail"), entry ? figures : "");
}

static void add_scenario(suite *self, const standing *scenario) {
    const json_t *result = scenario->deciding->result, *meta = json_at(result, "run_meta");
    g_autofree char *subject = describe_subject(result), *machine = describe_machine(result);
    g_autofree char *output = g_strdup_printf("subject %s; machine %s. %s", subject, machine,
                                              scenario->note ? scenario->note : "");
    add_case(self, scenario->id, "", json_number_at(meta, "measured.window_seconds"),
             scenario->status, json_text_at(result, "reason_code"),
             scenario->status == scenario->deciding->status ? json_text_at(meta, "detail")
                                                            : scenario->note,
             output);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (const char *const *key =
             (const char *[]){"component_summary", "component_latency_failures", NULL};
         *key; key++)
        for (size_t i = 0; i < json_array_size(json_at(meta, *key)); i++) {
            const char *id = json_text_at(json_array_get(json_at(meta, *key), i), "component_id");
            if (g_hash_table_add(seen, (gpointer)id))
                add_component(self, scenario, id);
        }
}

void report_junit(GString *out, const GPtrArray *archives) {
    g_string_append(out,
                    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"boxgate\">\n");
    for (guint i = 0; i < archives->len; i++) {
        const archive *results = archives->pdata[i];
        g_autoptr(GString) cases = g_string_new("");
        const char *name = results->label;
        g_autofree char *suffix =
            archives->len > 1 ? g_strdup_printf(" [%u: %s]", i + 1, name) : g_strdup("");
        suite self = {.cases = cases, .suffix = suffix};
        for (guint s = 0; s < results->standings->len; s++)
            add_scenario(&self, results->standings->pdata[s]);
        for (guint p = 0; p < results->problems->len; p++) {
            g_autofree char *number = g_strdup_printf("problem %u", p + 1);
            add_case(&self, "evidence", number, 0, STATUS_FAIL, "", results->problems->pdata[p],
                     "");
        }
        markup(
            out,
            "  <testsuite name=\"%s\" tests=\"%u\" failures=\"%u\" errors=\"%u\" skipped=\"%u\">\n",
            name, self.tests, self.failures, self.errors, self.skipped);
        g_string_append_printf(out, "%s  </testsuite>\n", cases->str);
    }
    g_string_append(out, "</testsuites>\n");
    markup_finish(out);
}
