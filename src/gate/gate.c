#include "gate/gate.h"

#include "base/error.h"
#include "evidence/ledger.h"
#include "host/machine.h"
#include "launch/interrupt.h"
#include "launch/lock.h"

#define PREFLIGHT_TEST "unit_modalix_contract_preflight_test"

typedef struct {
    const gate_plan *plan;
    gate_listener listener;
    const scenario *current;
    gint64 launched_us;
} running;

static char *in_attempt(const gate_plan *plan, const scenario *s, const char *name) {
    return g_build_filename(plan->results_dir, json_text_at(s->meta, "attempt"), name, NULL);
}

/* Old results go first: that needs no room, so not even a full disk leaves a stale pass. */
static gboolean record_plan(const gate_plan *plan, GError **error) {
    g_autoptr(json_t) entries = json_array();
    for (guint i = 0; i < plan->scenarios->len; i++) {
        const scenario *next = plan->scenarios->pdata[i];
        if (!ledger_withdraw(plan->results_dir, next->id,
                             json_text_at(next->meta, "execution_purpose"), error))
            return FALSE;
    }
    for (guint i = 0; i < plan->scenarios->len; i++) {
        const scenario *next = plan->scenarios->pdata[i];
        if (!ledger_reserve(plan->results_dir, next->id, next->meta, error))
            return FALSE;
        json_array_append_new(entries, ledger_entry(next->id, next->meta));
    }
    return ledger_begin_run(plan->results_dir, entries, plan->clears_all, error);
}

/* Neat's check of the board's software. Its log goes into the first attempt. */
static void run_preflight(const gate_plan *plan) {
    const scenario *first = plan->scenarios->pdata[0];
    g_autofree char *tests = g_build_filename(plan->programs_dir, "CTestTestfile.cmake", NULL);
    gboolean launches = FALSE;
    for (guint i = 0; i < plan->scenarios->len; i++)
        launches |= !((scenario *)plan->scenarios->pdata[i])->refusal;
    if (!launches || !g_file_test(tests, G_FILE_TEST_EXISTS))
        return;
    g_autofree char *ctest = g_find_program_in_path("ctest"),
                    *log = in_attempt(plan, first, "preflight.log");
    const char *command[] = {ctest ? ctest : "ctest",  "--output-on-failure",
                             "--no-tests=error",       "-R",
                             ("^" PREFLIGHT_TEST "$"), NULL};
    g_autoptr(json_t) outcome =
        launch_direct(&(launch_request){(char **)command, first->environment, plan->programs_dir,
                                        log, log, first->deadline_s, NULL, NULL});
    if (json_at(outcome, "returncode") && json_number_at(outcome, "returncode") == 0)
        return;
    gboolean late = json_at(outcome, "timed_out") != NULL;
    g_autofree char *detail =
        g_strdup_printf("The CTest test " PREFLIGHT_TEST " %s; see %s/preflight.log. %s",
                        late ? "passed its deadline" : "failed",
                        json_text_at(first->meta, "attempt"), json_text_at(outcome, "error"));
    for (guint i = 0; i < plan->scenarios->len; i++)
        scenario_refuse(plan->scenarios->pdata[i], late ? ENV_TIMEOUT : ENV_RUNTIME_CRASH,
                        "modalix_preflight", g_strchomp(detail));
}

static json_t *invocation_of(const scenario *s) {
    json_t *tracing = json_object();
    for (const option_id *id = (const option_id[]){OPT_TRACE, OPT_TRACE_DIR, OPT_COUNT};
         *id != OPT_COUNT; id++) {
        const char *name = options_variable(*id), *value = g_environ_getenv(s->environment, name);
        if (value)
            json_object_set_new(tracing, name, json_text(value));
    }
    return json_pack("{s:o, s:o, s:O, s:f, s:O, s:o}", "command", json_from_strv(s->command), "cwd",
                     json_text(s->cwd), "iterations", json_at(s->meta, "iterations"), "timeout_sec",
                     s->deadline_s, "purpose", json_at(s->meta, "execution_purpose"),
                     "trace_environment", tracing);
}

static void tick(void *context) {
    const running *self = context;
    self->listener.tick(self->listener.context, self->current,
                        (double)(g_get_monotonic_time() - self->launched_us) / 1e6);
}

json_t *gate_launch(const scenario *s, const char *folder, void (*on_tick)(void *), void *context) {
    if (s->refusal)
        return json_pack("{s:O}", "preflight", s->refusal);
    g_autofree char *out = g_build_filename(folder, STDOUT_FILE, NULL),
                    *err = g_build_filename(folder, STDERR_FILE, NULL);
    g_auto(GStrv) environment =
        g_environ_setenv(g_strdupv(s->environment), "BOXGATE_ATTEMPT_DIR", folder, TRUE);
    launch_request request = {s->command, environment,   s->cwd,  out,
                              err,        s->deadline_s, on_tick, context};
    const char *supervisor = g_getenv(SUPERVISOR_SOCKET_VARIABLE);
    return supervisor ? launch_supervised(supervisor, &request) : launch_direct(&request);
}

static json_t *scenarios_after(const gate_plan *plan, guint index) {
    json_t *left = json_array();
    for (guint i = index + 1; i < plan->scenarios->len; i++)
        json_array_append_new(left, json_string(((scenario *)plan->scenarios->pdata[i])->id));
    return left;
}

static json_t *attempt_scenario(running *self, guint index, GError **error) {
    const scenario *s = self->plan->scenarios->pdata[index];
    g_autofree char *folder = in_attempt(self->plan, s, NULL);
    g_autoptr(json_t) invocation = invocation_of(s);
    if (!ledger_begin_attempt(folder, invocation, s->baseline, error))
        return NULL;
    json_object_set_new(s->meta, "machine", host_facts());
    self->current = s;
    self->launched_us = g_get_monotonic_time();
    g_autoptr(json_t) outcome = gate_launch(s, folder, self->listener.tick ? tick : NULL, self);
    g_auto(verdict) judged = attempt_judge(folder, s->baseline, s->meta, outcome);
    json_object_set(json_at(s->meta, "digests"), "fixture",
                    json_at(judged.payload, "measured.fixture_sha256"));
    json_object_set(s->meta, "hardware_fail_stop", json_at(outcome, "fail_stop"));
    if (json_at(outcome, "fail_stop") || json_at(outcome, "interrupted"))
        json_object_set_new(s->meta, "not_run_scenarios", scenarios_after(self->plan, index));
    g_autoptr(json_t) result = verdict_result(&judged, s->id, s->profile_id, s->meta);
    return ledger_finish_attempt(self->plan->results_dir, result, outcome, error)
               ? g_steal_pointer(&result)
               : NULL;
}

gboolean gate_run(const gate_plan *plan, const gate_listener *listener, json_t *results,
                  GError **error) {
    running self = {.plan = plan, .listener = listener ? *listener : (gate_listener){0}};
    if (plan->scenarios->len == 0)
        return TRUE;
    if (!measurement_lock(error))
        return FALSE;
    interrupt_watch();
    if (!record_plan(plan, error))
        return FAIL_IN(error, "the results folder cannot be written");
    run_preflight(plan);
    for (guint i = 0; i < plan->scenarios->len; i++) {
        json_t *result = attempt_scenario(&self, i, error);
        if (!result)
            return FAIL_IN(error, "the attempt has failed, as its evidence cannot be written");
        json_array_append_new(results, result);
        if (self.listener.recorded)
            self.listener.recorded(self.listener.context, result);
        g_auto(GStrv) left = json_to_strv(json_at(result, "run_meta.not_run_scenarios"));
        g_autofree char *names = left ? g_strjoinv(", ", left) : NULL;
        if (names)
            return FAIL(error, "the run has stopped, and these were not run: %s", names);
    }
    return TRUE;
}
