#include "gate/settle.h"

#include "base/files.h"
#include "fixture/fixture.h"
#include "gate/command.h"
#include "host/machine.h"

/* Stands for the digest of a program that the profile names, and that cannot be read. */
#define UNREADABLE "unreadable"

static char *digest_of(const char *path) {
    return path ? file_sha256(path, NULL) : NULL;
}

/* Gives the provider's path, which like any decode option may come from a fixture.json. A file that
 * cannot be read gets no digest, and the scenario then says what is wrong with it. */
static char *settle_work(work_identity *work) {
    g_auto(options) in_force = {0};
    work->digests[OPT_FIXTURE] = fixture_identify(&work->options, &in_force, NULL);
    options_inherit(&in_force, &work->options);

    for (int id = 0; id < OPT_COUNT; id++)
        if (option_specs[id].role == ROLE_WORK_FILE && id != OPT_FIXTURE)
            work->digests[id] = digest_of(in_force.given[id]);

    work->kind = in_force.given[OPT_PROVIDER] ? SUBJECT_PROVIDER : SUBJECT_BUILTIN;
    return g_strdup(in_force.given[OPT_PROVIDER]);
}

static char *profile_provider(const scenario *self) {
    if (self->program)
        return NULL;
    if (self->work.given[OPT_PROVIDER] || !self->work.given[OPT_FIXTURE])
        return g_strdup(self->work.given[OPT_PROVIDER]);

    g_auto(options) in_force = {0};
    g_free(fixture_identify(&self->work, &in_force, NULL));
    return g_strdup(in_force.given[OPT_PROVIDER]);
}

static char *digest_or_unreadable(const char *path) {
    char *digest = digest_of(path);
    return digest || !path ? digest : g_strdup(UNREADABLE);
}

/* In `python3 bench.py` the code that is measured is an argument. NULL if none is a file. */
static char *digest_of_arguments(char *const *program) {
    g_autoptr(GString) digests = g_string_new("");
    for (char *const *word = program + 1; *word; word++) {
        g_autofree char *digest = g_path_is_absolute(*word) ? digest_of(*word) : NULL;
        if (digest)
            g_string_append(digests, digest);
    }
    return digests->len > 0 ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, digests->str, -1)
                            : NULL;
}

static gboolean is_gone(const char *path) {
    return path && !g_file_test(path, G_FILE_TEST_EXISTS);
}

static void settle_profile_subject(const scenario *self, attempt_identity *identity) {
    subject_identity *own = &identity->profile_subject;
    if (self->request->canonical) {
        own->executable = g_strdup(identity->subject.executable);
        own->provider = g_strdup(identity->subject.provider);
        own->arguments = g_strdup(identity->subject.arguments);
        return;
    }

    g_autofree char *builtin = scenario_builtin_program(self, FALSE);
    g_autofree char *provider = profile_provider(self);
    const char *executable = self->program ? self->request->executable : builtin;

    /* A repeat knows the profile only by the paths that it once had. */
    if (self->is_repeat && (self->had_other_provider || is_gone(executable) || is_gone(provider)))
        return;
    own->executable = digest_or_unreadable(executable);
    own->provider = digest_or_unreadable(provider);
    own->arguments = g_strdup(identity->subject.arguments);
}

void scenario_settle(const scenario *self) {
    attempt_request *request = self->request;
    request_set_host(request, host_facts());
    if (self->refused.why && !self->limits)
        return;

    attempt_identity *identity = &request->identity;
    g_autofree char *provider = self->program ? NULL : settle_work(&identity->work);
    identity->subject.executable = digest_of(request->executable);
    identity->subject.provider = digest_of(provider);
    if (self->program)
        identity->subject.arguments = digest_of_arguments(self->program);
    settle_profile_subject(self, identity);
    request->settled = TRUE;
}
