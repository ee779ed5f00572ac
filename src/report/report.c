#include "report/report.h"

status report_status(const GPtrArray *archives) {
    status worst = STATUS_PASS;
    for (guint i = 0; i < archives->len; i++)
        worst = MAX(worst, ((const archive *)archives->pdata[i])->status);
    return worst;
}

text_table *report_attempts(const standing *scenario) {
    static const char *const titles[] = {"time (UTC)", "verdict", "reason", "purpose",
                                         "subject",    "attempt", NULL};
    text_table *table = table_new(titles);
    for (guint i = scenario->attempts->len; i-- > 0;) {
        const attempt *next = scenario->attempts->pdata[i];
        g_autofree char *time =
            g_utf8_substring(json_text_at(next->result, "timestamp"), 0,
                             MIN(19, g_utf8_strlen(json_text_at(next->result, "timestamp"), -1)));
        table_add(table, "%s", g_strdelimit(time, "T", ' '));
        table_add(table, "%s", status_name(next->status));
        table_add(table, "%s",
                  next->damaged     ? "damaged evidence"
                  : !next->finished ? "never finished"
                                    : json_text_at(next->result, "reason_code"));
        table_add(table, "%s%s", next->canonical ? "canonical" : "diagnostic",
                  next == scenario->deciding ? ", deciding" : "");
        table_add(table, "%s", json_text_at(next->result, "run_meta.subject"));
        table_add(table, "%s", json_text_at(next->entry, "attempt"));
    }
    return table;
}
