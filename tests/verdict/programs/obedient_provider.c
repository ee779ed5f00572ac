/* libboxgate as a provider that ends as the variable ENDING says, so that one and the same file can
 * pass, fail, skip, refuse to load, or wait to be killed. */
#include <boxgate/provider.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    bg_plan *plan;
    bg_workspace workspace;
} decoder;

static int ending_is(const char *name) {
    const char *ending = getenv("ENDING");
    return ending && strcmp(ending, name) == 0;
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

static bg_status decode(void *state, const bg_frame *frame, bg_detections *out, bg_error *error) {
    const decoder *self = state;
    bg_status status = bg_decode(self->plan, frame, self->workspace, out, error);
    if (ending_is("fail"))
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
