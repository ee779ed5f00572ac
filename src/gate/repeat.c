#include "gate/repeat.h"

#include "base/error.h"
#include "evidence/folder.h"
#include "fixture/storage.h"
#include "gate/origin.h"
#include "gate/profile.h"

/* The failure to repeat is the one with the highest priority. Each criterion outweighs all those
 * after it. */
static int priority_of(const standing *owner, const attempt *failure, const char *machine) {
    const gboolean stands = owner->status == STATUS_FAIL;
    const gboolean criteria[] = {stands && g_str_equal(owner->machine, machine), stands,
                                 failure->limits != NULL, !result_judged_nothing(failure->record),
                                 failure->record->request->canonical};

    int priority = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(criteria); i++)
        priority = 2 * priority + criteria[i];
    return priority;
}

static const attempt *choose_failure(const results_folder *results, const char *name,
                                     const options *given) {
    g_autofree char *machine = origin_machine(given);
    const attempt *chosen = NULL;
    int highest = 0;
    for (guint s = 0; s < results->standings->len; s++) {
        const standing *owner = results->standings->pdata[s];
        if (name && !g_str_equal(name, owner->id))
            continue;

        for (guint i = 0; i < owner->attempts->len; i++) {
            const attempt *next = owner->attempts->pdata[i];
            if (next->record->status != STATUS_FAIL || next->record->request->instrumented)
                continue;

            const int priority = priority_of(owner, next, machine);
            if (priority >= highest) {
                chosen = next;
                highest = priority;
            }
        }
    }
    return chosen;
}

static gboolean take_profile_files(scenario *self, const attempt_request *past,
                                   const options *given, GError **error) {
    g_autoptr(GPtrArray) chosen = profile_select(given, (char *[]){self->id, NULL}, NULL, error);
    if (!chosen)
        return FALSE;

    scenario *now = chosen->pdata[0];
    if (now->refused.why)
        return FAIL(error, "%s", now->refused.detail);
    if (!now->program != !self->program)
        return FAIL(error, "%s has another kind of scenario under the name %s", now->profile_dir,
                    self->id);

    g_strfreev(self->program);
    self->program = g_steal_pointer(&now->program);
    g_free(self->profile_dir);
    self->profile_dir = g_steal_pointer(&now->profile_dir);
    for (int id = 0; id < OPT_COUNT; id++) {
        if (option_specs[id].kind == OPTION_PATH && self->work.given[id] && now->work.given[id] &&
            !past->overrides.given[id]) {
            g_free(self->work.given[id]);
            self->work.given[id] = g_steal_pointer(&now->work.given[id]);
        }
    }
    return TRUE;
}

static scenario *scenario_of(const attempt *past, const options *given, GError **error) {
    const attempt_request *request = past->record->request;
    if (!past->limits || past->damaged)
        return FAIL_NULL(error, "this attempt has no baseline and work to repeat: %s",
                         past->record->detail);
    if (request_source(request) == SOURCE_RECORDING)
        return FAIL_NULL(error, "%s judged a recording, so there is nothing to run again",
                         request->attempt);

    g_autoptr(scenario) self = scenario_new(request->scenario_id);
    self->is_repeat = TRUE;
    self->had_other_provider = request->overrides.given[OPT_PROVIDER] != NULL;
    self->profile.id = g_strdup(request->identity.limits.profile_id);
    self->profile.board_class = g_strdup(request->identity.limits.board_class);
    self->profile_dir = g_strdup(request->profile_dir);
    self->limits = limits_ref(past->limits);
    self->program = g_strdupv(request->program);
    self->may_skip = request->may_skip;
    self->is_neat_program = request->is_neat_program;
    self->deadline_s = request->timeout_s;
    if (request->cwd && g_file_test(request->cwd, G_FILE_TEST_IS_DIR))
        self->cwd = g_strdup(request->cwd);

    options_inherit(&self->work, &request->identity.work.options);
    if (request->iterations > 0)
        self->work.given[OPT_ITERATIONS] =
            g_strdup_printf("%" G_GINT64_FORMAT, request->iterations);

    if (profile_is_chosen(given) && !take_profile_files(self, request, given, error))
        return NULL;

    if (request->format == 1)
        storage_keep_stored_default(&self->work);
    return g_steal_pointer(&self);
}

/* The repeat goes into the failure's folder, and on the same host under its machine's name. */
static options following_failure(const options *given, const results_folder *results,
                                 const attempt_request *failed) {
    options self = {0};
    options_inherit(&self, given);
    if (!self.given[OPT_RESULTS_DIR])
        self.given[OPT_RESULTS_DIR] = g_strdup(results->folder);
    if (!self.given[OPT_MACHINE] && g_strcmp0(failed->host.hostname, g_get_host_name()) == 0)
        self.given[OPT_MACHINE] = g_strdup(failed->selection.given[OPT_MACHINE]);
    return self;
}

/* On a board, advice can name the repeated work only by its profile's place on the launcher. */
static void take_launchers_profile(attempt_request *repeat, const attempt_request *failed) {
    if (repeat->origin.board && !repeat->origin.profile_dir && failed->canonical)
        repeat->origin.profile_dir = g_strdup(failed->origin.profile_dir);
}

gate_plan *repeat_plan(const char *from, const char *name, const options *given, GError **error) {
    g_autoptr(results_folder) results = results_folder_open(from, error);
    if (!results)
        return NULL;
    const attempt *failure = choose_failure(results, name, given);
    if (!failure)
        return FAIL_NULL(
            error,
            "%s: there is no failed attempt to repeat; leave out --from to diagnose a new run",
            from);

    scenario *again = scenario_of(failure, given, error);
    g_auto(options) in_force = following_failure(given, results, failure->record->request);
    gate_plan *plan = again ? gate_plan_of_one(again, &in_force, TRUE, error) : NULL;
    if (!plan)
        return NULL;

    plan->repeated = result_ref(failure->record);
    take_launchers_profile(again->request, failure->record->request);
    return plan;
}
