#include "gate/gate.h"

#include "base/error.h"
#include "evidence/attempt.h"
#include "gate/identify.h"
#include "gate/operands.h"
#include "gate/preflight.h"
#include "gate/recording/take.h"
#include "gate/stacks.h"
#include "launch/interrupt.h"
#include "launch/launch.h"
#include "launch/lock.h"

#include <signal.h>

typedef struct {
    const gate_plan *plan;
    ledger *evidence;
    gate_listener listener;
    const scenario *current;
    gint64 launched_us;
    char *preflight_fail_stop; /* why the preflight left the hardware unusable, or NULL */
} running;

static void running_clear(running *self) {
    g_clear_pointer(&self->evidence, ledger_free);
    g_free(self->preflight_fail_stop);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(running, running_clear)

ledger *gate_record_plan(const gate_plan *plan, GError **error) {
    g_autoptr(run_record) run = run_record_new();
    run->clears_all = plan->clears_all;
    run->not_run = g_strdupv(plan->not_run);
    for (guint i = 0; i < plan->scenarios->len; i++)
        g_ptr_array_add(run->requests,
                        request_ref(((scenario *)plan->scenarios->pdata[i])->request));

    ledger *evidence = ledger_begin_run(plan->results_dir, run, plan->earlier, error);
    if (!evidence)
        g_prefix_error(error, "the results folder cannot be written: ");
    return evidence;
}

/* Without the lock every scenario is refused, so that no earlier pass speaks for this run. */
static gboolean take_lock(const gate_plan *plan) {
    g_autoptr(GError) error = NULL;
    if (measurement_lock(&error))
        return TRUE;

    g_autofree char *detail =
        g_strdup_printf("The measurement lock cannot be taken: %s.", error->message);
    for (guint i = 0; i < plan->scenarios->len; i++)
        scenario_refuse(plan->scenarios->pdata[i], ENV_RUNTIME_CRASH, STEP_LOCK, detail);
    return FALSE;
}

static void tick(void *context) {
    const running *self = context;
    self->listener.tick(self->listener.context, self->current,
                        (double)(g_get_monotonic_time() - self->launched_us) / 1e6);
}

attempt_outcome gate_launch(const scenario *s, const char *folder, void (*on_tick)(void *),
                            void *context) {
    if (s->refused.why)
        return (attempt_outcome){
            .kind = OUTCOME_REFUSED,
            .refused = {s->refused.why, s->refused.step, g_strdup(s->refused.detail)}};

    g_autofree char *out = g_build_filename(folder, STDOUT_FILE, NULL);
    g_autofree char *err = g_build_filename(folder, STDERR_FILE, NULL);
    g_auto(GStrv) environment =
        g_environ_setenv(g_strdupv(s->environment), "BOXGATE_ATTEMPT_DIR", folder, TRUE);
    launch_request request = {.command = s->command,
                              .environment = environment,
                              .cwd = s->request->cwd,
                              .stdout_path = out,
                              .stderr_path = err,
                              .deadline_s = s->request->timeout_s,
                              .tick = on_tick,
                              .context = context};

    const char *supervisor = g_getenv(SUPERVISOR_SOCKET_VARIABLE);
    const attempt_outcome outcome =
        supervisor ? launch_supervised(supervisor, &request) : launch_direct(&request);
    if (scenario_source(s) == SOURCE_PROGRAM && outcome_is_clean(&outcome))
        recording_take_samples(s, folder);
    return outcome;
}

static GStrv scenarios_after(const gate_plan *plan, guint index) {
    g_autoptr(GStrvBuilder) left = g_strv_builder_new();
    for (guint i = index + 1; i < plan->scenarios->len; i++)
        g_strv_builder_add(left, ((scenario *)plan->scenarios->pdata[i])->id);
    return g_strv_builder_end(left);
}

static attempt_result *verdict_of_launch(running *self, guint index, attempt_outcome *outcome) {
    const scenario *s = self->current = self->plan->scenarios->pdata[index];
    self->launched_us = g_get_monotonic_time();
    *outcome = gate_launch(s, s->request->folder, self->listener.tick ? tick : NULL, self);
    operands_drop_written(s);
    const gboolean stops_the_run = outcome->fail_stop || outcome->interrupted;

    /* A failed preflight has refused every scenario, so the run goes on only to record that. */
    if (self->preflight_fail_stop)
        outcome->fail_stop = g_strdup(self->preflight_fail_stop);

    attempt_result *result = attempt_verdict(s->request->folder, s->request, s->limits, outcome);
    if (stops_the_run)
        result->not_run = scenarios_after(self->plan, index);
    else
        stacks_take(s, result);
    return result;
}

static attempt_result *verdict_of_spans(const scenario *s, const duration_table *spans,
                                        attempt_outcome *outcome) {
    outcome->kind = OUTCOME_READ;
    return verdict_of(&(observation){.request = s->request,
                                     .limits = s->limits,
                                     .outcome = outcome,
                                     .samples = spans->samples,
                                     .durations = spans->samples ? NULL : spans});
}

static attempt_result *attempt_scenario(running *self, guint index, gboolean is_locked,
                                        GError **error) {
    scenario *s = self->plan->scenarios->pdata[index];
    g_autoptr(duration_table) spans = NULL;
    if (scenario_source(s) == SOURCE_RECORDING)
        spans = recording_take(s);
    else if (is_locked)
        scenario_identify(s);

    g_autoptr(json_t) invocation = request_to_invocation(s->request, s->command, s->environment);
    if (!ledger_begin_attempt(self->evidence, s->request, s->limits, invocation, error))
        return NULL;

    g_auto(attempt_outcome) outcome = {0};
    g_autoptr(attempt_result) result =
        spans ? verdict_of_spans(s, spans, &outcome) : verdict_of_launch(self, index, &outcome);
    result->timestamp = timestamp_now();
    return ledger_finish_attempt(self->evidence, result, &outcome, error) ? g_steal_pointer(&result)
                                                                          : NULL;
}

static gboolean attempt_all(running *self, gboolean is_locked, GPtrArray *results, GError **error) {
    for (guint i = 0; i < self->plan->scenarios->len; i++) {
        attempt_result *result = attempt_scenario(self, i, is_locked, error);
        if (!result)
            return FAIL_IN(error, "the attempt has failed, as its evidence cannot be written");

        g_ptr_array_add(results, result);
        if (self->listener.recorded)
            self->listener.recorded(self->listener.context, result);

        if (result->not_run && *result->not_run) {
            g_autofree char *names = g_strjoinv(", ", result->not_run);
            return FAIL(error, "the run has stopped, and these were not run: %s", names);
        }
    }
    return TRUE;
}

gboolean gate_run(const gate_plan *plan, const gate_listener *listener, GPtrArray *results,
                  GError **error) {
    g_auto(running) self = {.plan = plan, .listener = listener ? *listener : (gate_listener){0}};
    if (plan->scenarios->len == 0)
        return TRUE;

    /* The record comes first, so that a run which is ended while it waits leaves a failure. */
    signal(SIGXFSZ, SIG_IGN);
    self.evidence = gate_record_plan(plan, error);
    if (!self.evidence)
        return FALSE;

    /* What measures nothing here needs neither the lock nor a check of this machine. */
    if (scenario_source(plan->scenarios->pdata[0]) == SOURCE_RECORDING)
        return attempt_all(&self, FALSE, results, error);
    const gboolean is_locked = take_lock(plan);

    interrupt_watch();
    self.preflight_fail_stop = preflight_run(plan);
    return attempt_all(&self, is_locked, results, error);
}

gboolean gate_record_refusals(const gate_plan *plan, GError **error) {
    g_auto(running) self = {.plan = plan, .evidence = gate_record_plan(plan, error)};
    g_autoptr(GPtrArray) results = result_array_new();
    return self.evidence && attempt_all(&self, FALSE, results, error);
}
