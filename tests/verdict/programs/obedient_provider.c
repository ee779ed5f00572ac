/* libboxgate as a provider that ends as the variable ENDING says, so that one and the same file can
 * pass, fail, skip, refuse to load, or wait to be killed.
 *
 * With REMEMBER set, it takes that many milliseconds over each input that it has not seen before.
 * With SLOW_CALLS too, it takes them over its first so many calls instead. */
#include <boxgate/provider.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Of libdec.so, in the build that is linked to it. */
__attribute__((weak, visibility("default"))) int dec_is_broken(void);

enum { MOST_INPUTS = 64, KEY_BYTES = 64 };

typedef struct {
    bg_plan *plan;
    bg_workspace workspace;
    char keys[MOST_INPUTS][KEY_BYTES]; /* an input is known by its first bytes */
    long known, calls;
} decoder;

static int ending_is(const char *name) {
    const char *ending = getenv("ENDING");
    return ending && strcmp(ending, name) == 0;
}

static long setting(const char *name) {
    const char *value = getenv(name);
    return value ? strtol(value, NULL, 10) : 0;
}

static bg_status create(const bg_config *config, void **state, bg_error *error) {
    if (ending_is("refuse"))
        return BG_ERROR_UNSUPPORTED;
    if (ending_is("skip"))
        _exit(77);
    if (ending_is("kill")) {
        close(creat("launched", 0666));
        pause();
    }

    bg_plan *plan;
    bg_status status = bg_plan_create(config, &plan, error);
    if (status != BG_OK)
        return status;

    decoder *self = *state = calloc(1, sizeof *self);
    self->plan = plan;
    self->workspace.size = bg_plan_describe(plan)->workspace_size;
    self->workspace.data = malloc(self->workspace.size);
    return BG_OK;
}

static int is_new(decoder *self, const bg_frame *frame) {
    for (long i = 0; i < self->known; i++)
        if (memcmp(self->keys[i], frame->heads[0].conf, KEY_BYTES) == 0)
            return 0;
    if (self->known < MOST_INPUTS)
        memcpy(self->keys[self->known++], frame->heads[0].conf, KEY_BYTES);
    return 1;
}

static bg_status decode(void *state, const bg_frame *frame, bg_detections *out, bg_error *error) {
    decoder *self = state;
    bg_status status = bg_decode(self->plan, frame, self->workspace, out, error);
    const long slow_calls = setting("SLOW_CALLS");
    if (setting("REMEMBER") && (slow_calls ? self->calls++ < slow_calls : is_new(self, frame)))
        usleep((useconds_t)setting("REMEMBER") * 1000);
    if (ending_is("fail") || (dec_is_broken && dec_is_broken()))
        out->count = 0;
    return status;
}

static void destroy(void *state) {
    decoder *self = state;
    bg_plan_destroy(self->plan);
    free(self->workspace.data);
    free(self);
}

const bg_provider boxgate_provider = {BG_PROVIDER_VERSION, "obedient", create, decode, destroy};
