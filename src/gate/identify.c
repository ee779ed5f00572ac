#include "gate/identify.h"

#include "base/files.h"
#include "fixture/fixture.h"
#include "gate/command.h"
#include "gate/operands.h"
#include "host/libraries.h"
#include "host/machine.h"

/* Stands for the digest of a program that the profile names, and that cannot be read. */
#define UNREADABLE "unreadable"

static char *digest_of(const char *path) {
    return path ? file_sha256(path, NULL) : NULL;
}

/* A file that cannot be read gets no digest, and the scenario then says what is wrong with it. */
static void identify_work(work_identity *work) {
    g_auto(options) in_force = {0};
    work->digests[OPT_FIXTURE] = fixture_identify(&work->options, &in_force, NULL);
    options_inherit(&in_force, &work->options);

    for (int id = 0; id < OPT_COUNT; id++)
        if (option_specs[id].role == ROLE_WORK_FILE && id != OPT_FIXTURE)
            work->digests[id] = digest_of(in_force.given[id]);
}

/* Of the options that a profile states, with each file by its content in `work`. */
static char *digest_of_work(const options *stated, const work_identity *work) {
    g_autoptr(GString) text = g_string_new(subject_kind_names[work->kind]);
    for (int id = 0; id < OPT_COUNT; id++) {
        const char *value =
            option_specs[id].role == ROLE_WORK ? stated->given[id] : work->digests[id];
        if (value)
            g_string_append_printf(text, "\n%s=%s", options_key(id), value);
    }
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
}

static char *digest_or_unreadable(const char *path) {
    char *digest = digest_of(path);
    return digest || !path ? digest : g_strdup(UNREADABLE);
}

/* NULL if there are none. */
static char *digest_of_files(const GPtrArray *paths) {
    g_autoptr(GString) digests = g_string_new("");
    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *digest = digest_or_unreadable(paths->pdata[i]);
        g_string_append(digests, digest);
    }
    return paths->len > 0 ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, digests->str, -1)
                          : NULL;
}

/* Of what `program` and the files of `code` load. `code` may be NULL. */
static char *digest_of_libraries(const scenario *self, const char *program, const GPtrArray *code) {
    g_autoptr(GPtrArray) libraries = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i <= (code ? code->len : 0); i++) {
        g_auto(GStrv) loaded =
            libraries_loaded(i == 0 ? program : code->pdata[i - 1], self->environment);
        for (char **path = loaded; *path; path++)
            if (!g_ptr_array_find_with_equal_func(libraries, *path, g_str_equal, NULL))
                g_ptr_array_add(libraries, g_strdup(*path));
    }
    return digest_of_files(libraries);
}

/* Another interpreter brings other libraries. */
static char *digest_of_provider_libraries(const scenario *self, const char *provider,
                                          const options *work) {
    if (!provider)
        return NULL;
    g_autofree char *files = digest_of_libraries(self, provider, NULL);
    g_autofree char *text = g_strconcat(files ? files : "", work->given[OPT_PYTHON], NULL);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

static gboolean is_gone(const char *path) {
    return path && !g_file_test(path, G_FILE_TEST_EXISTS);
}

/* No option changes a command, so what runs is what the profile names. */
static void identify_command(scenario *self) {
    attempt_identity *identity = &self->request->identity;
    const char *executable = self->request->executable;
    g_autoptr(GPtrArray) code = g_ptr_array_new_with_free_func(g_free);
    operands_identify(self, code);

    identity->subject.executable = digest_of(executable);
    identity->subject.arguments = digest_of_files(code);
    identity->subject.libraries = digest_of_libraries(self, executable, code);

    /* A repeat knows the profile only by the paths that it once had. */
    if (self->is_repeat && is_gone(executable))
        return;
    identity->profile_subject =
        (subject_identity){.executable = digest_or_unreadable(executable),
                           .arguments = g_strdup(identity->subject.arguments),
                           .libraries = g_strdup(identity->subject.libraries)};
}

/* What a canonical attempt would have done and run, where this one is diagnostic. */
static void identify_profiles_replay(const scenario *self, attempt_identity *identity) {
    const char *provider = self->work.given[OPT_PROVIDER];
    work_identity work = {.kind = provider ? SUBJECT_PROVIDER : SUBJECT_BUILTIN};
    options_inherit(&work.options, &self->work);
    identify_work(&work);
    if (!self->is_repeat)
        identity->profile_work = digest_of_work(&self->work, &work);
    work_clear(&work);

    g_autofree char *executable = scenario_builtin_program(self, FALSE);
    if (self->is_repeat && (self->had_other_provider || is_gone(executable) || is_gone(provider)))
        return;
    identity->profile_subject =
        (subject_identity){.executable = digest_or_unreadable(executable),
                           .provider = digest_or_unreadable(provider),
                           .libraries = digest_of_provider_libraries(self, provider, &self->work)};
}

static void identify_replay(const scenario *self) {
    attempt_identity *identity = &self->request->identity;
    const char *provider = identity->work.options.given[OPT_PROVIDER];
    identify_work(&identity->work);
    subject_identity *ran = &identity->subject;
    ran->executable = digest_of(self->request->executable);
    ran->provider = digest_of(provider);
    ran->libraries = digest_of_provider_libraries(self, provider, &identity->work.options);

    if (!self->request->canonical) {
        identify_profiles_replay(self, identity);
        return;
    }
    identity->profile_work = digest_of_work(&self->work, &identity->work);
    identity->profile_subject = (subject_identity){.executable = g_strdup(ran->executable),
                                                   .provider = g_strdup(ran->provider),
                                                   .libraries = g_strdup(ran->libraries)};
}

void scenario_identify(scenario *self) {
    attempt_request *request = self->request;
    request_set_host(request, host_facts());
    if (self->refused.why && !self->limits)
        return;

    if (self->program)
        identify_command(self);
    else
        identify_replay(self);
    if (!self->is_repeat)
        request->identity.profile_baseline = g_strdup(request->identity.limits.baseline);
    request->is_identified = TRUE;
}
