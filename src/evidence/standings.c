/* Which attempt speaks for a scenario, and which failures have been cleared. */
#include "evidence/archive.h"

/* Files are known by their digests, since a checkout may move between attempts. */
static json_t *work_without_paths(const attempt *self) {
    json_t *work = json_copy(json_at(self->entry, "work"));
    const char *key;
    json_t *value;
    void *next;
    json_object_foreach_safe (work, next, key, value) {
        if (json_is_string(value) && g_path_is_absolute(json_string_value(value)))
            json_object_set_new(work, key, json_true());
    }
    return work;
}

/* A failure that came before a thing could be read has no digest of it, and matches any. */
static gboolean same_or_unknown(const char *failed, const char *passed) {
    return !*failed || g_str_equal(failed, passed);
}

static gboolean clears(const attempt *pass, const attempt *failure) {
    if (!pass->canonical || pass->status != STATUS_PASS)
        return FALSE;
    if (!*json_text_at(failure->entry, "baseline_sha256"))
        return TRUE;
    g_autoptr(json_t) passed_work = work_without_paths(pass),
                      failed_work = work_without_paths(failure);
    return json_equal(json_at(failure->entry, "baseline_sha256"),
                      json_at(pass->entry, "baseline_sha256")) &&
           json_equal(passed_work, failed_work) &&
           same_or_unknown(json_text_at(failure->result, "run_meta.digests.fixture"),
                           json_text_at(pass->result, "run_meta.digests.fixture"));
}

static gboolean same_programs(const attempt *a, const attempt *b) {
    const json_t *first = json_at(a->result, "run_meta.digests"),
                 *second = json_at(b->result, "run_meta.digests");
    return json_is_string(json_at(first, "executable")) &&
           json_equal(json_at(first, "executable"), json_at(second, "executable")) &&
           json_equal(json_at(first, "provider"), json_at(second, "provider"));
}

static void set_note(standing *self, const char *before, const attempt *failure,
                     const char *after) {
    g_free(self->note);
    self->note = g_strconcat(before, json_text_at(failure->entry, "attempt"), after, NULL);
}

static void judge_failure(standing *self, guint index) {
    const attempt *failure = self->attempts->pdata[index];
    for (guint later = index + 1; later < self->attempts->len; later++) {
        const attempt *pass = self->attempts->pdata[later];
        if (!clears(pass, failure))
            continue;
        self->flaky |= same_programs(pass, failure);
        if (self->status != STATUS_FAIL && same_programs(pass, failure))
            set_note(self, "Flaky: the same programs failed the same work in ", failure, ".");
        return;
    }
    if (self->deciding->status == STATUS_FAIL)
        return;
    self->status = STATUS_FAIL;
    set_note(self, "The failure in ", failure,
             " stands: no later attempt passed under the same baseline and work.");
}

static void judge(standing *self) {
    self->deciding = self->attempts->pdata[0];
    for (guint i = 1; i < self->attempts->len; i++) {
        const attempt *next = self->attempts->pdata[i];
        if (next->canonical || !self->deciding->canonical)
            self->deciding = next;
    }
    self->status = self->deciding->status;
    if (!self->deciding->canonical)
        self->note =
            g_strdup("There is no canonical attempt, so this is the verdict of a diagnostic one.");
    for (guint i = 0; i < self->attempts->len; i++) {
        const attempt *next = self->attempts->pdata[i];
        if (next->canonical && next->status == STATUS_FAIL)
            judge_failure(self, i);
    }
}

void standings_judge(archive *self) {
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < self->attempts->len; i++) {
        attempt *next = self->attempts->pdata[i];
        const char *id = json_text_at(next->entry, "scenario_id");
        standing *owner = g_hash_table_lookup(by_id, id);
        if (!owner) {
            owner = g_new(standing, 1);
            *owner = (standing){.id = id, .attempts = g_ptr_array_new()};
            g_hash_table_insert(by_id, (gpointer)id, owner);
            g_ptr_array_add(self->standings, owner);
        }
        g_ptr_array_add(owner->attempts, next);
    }
    self->status = self->problems->len > 0 ? STATUS_FAIL : STATUS_PASS;
    for (guint i = 0; i < self->standings->len; i++) {
        standing *next = self->standings->pdata[i];
        judge(next);
        self->status = MAX(self->status, next->status);
    }
}

void standing_free(gpointer self) {
    g_ptr_array_unref(((standing *)self)->attempts);
    g_free(((standing *)self)->note);
    g_free(self);
}
