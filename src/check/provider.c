#include "check/provider.h"

#include "base/error.h"
#include "check/extras.h"
#include "check/python/interpreter.h"
#include "check/python/provider.h"
#include "host/libraries.h"
#include "host/machine.h"
#include "host/modules.h"
#include "kernels/model/config.h"
#include "kernels/wire/checks.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <math.h>
#include <unistd.h>

gboolean provider_prepare(const options *given, GError **error) {
    const char *python = given->given[OPT_PYTHON];
    return !module_is_python(given->given[OPT_PROVIDER]) ||
           interpreter_choose(python ? python : "python3", error);
}

/* The loader takes a library that is loaded already over any that a path would find. */
static gboolean load_sent_libraries(const char *provider) {
    g_auto(GStrv) libraries = libraries_sent(provider);
    for (char **library = libraries; *library; library++)
        if (!dlopen(*library, RTLD_LAZY | RTLD_GLOBAL))
            return FALSE;
    return TRUE;
}

/* The loader's message starts with the bare name of a library that it could not find. */
static gboolean misses_one_of(const char *message, GStrv libraries) {
    for (char **library = libraries; *library; library++) {
        g_autofree char *start = g_strconcat(strrchr(*library, '/') + 1, ": ", NULL);
        if (g_str_has_prefix(message, start))
            return TRUE;
    }
    return FALSE;
}

/* What to add to that message. The loader does not look beside a file unless it is told to, and it
 * knows a library that was loaded by its path only by its SONAME. */
static const char *advice_on_loading(const char *provider, const char *message) {
    g_auto(GStrv) sent = libraries_sent(provider), beside = libraries_beside(provider);
    if (misses_one_of(message, beside))
        return ". That library is beside the provider, so link with -Wl,-rpath,'$ORIGIN'";
    if (misses_one_of(message, sent))
        return ". That library was sent, but has no SONAME; link it with -Wl,-soname,ITS_NAME";
    return "";
}

const bg_provider *provider_load(const char *path, GError **error) {
    if (module_is_python(path))
        return python_provider_load(path, error);

    /* dlopen() reports a library of another architecture as missing. */
    const char *architecture = host_architecture_of(path);
    if (architecture && !g_str_equal(architecture, host_architecture()))
        return FAIL_NULL(error, "%s: the provider is built for %s, but this machine is %s", path,
                         architecture, host_architecture());

    void *library = load_sent_libraries(path) ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    if (!library) {
        g_autofree char *message = g_strdup(dlerror());
        return FAIL_NULL(error, "the provider cannot be loaded: %s%s", message,
                         advice_on_loading(path, message));
    }

    const bg_provider *provider = dlsym(library, "boxgate_provider");
    if (!provider)
        return FAIL_NULL(
            error,
            "%s: not a provider, as it does not define boxgate_provider; see <boxgate/provider.h>",
            path);

    if (provider->version < BG_OLDEST_PROVIDER_VERSION || provider->version > BG_PROVIDER_VERSION)
        return FAIL_NULL(error,
                         "%s: the provider has interface version %u, not %d; rebuild it with this "
                         "boxgate's headers",
                         path, provider->version, BG_PROVIDER_VERSION);
    if (!provider->name || !provider->create || !provider->decode)
        return FAIL_NULL(error, "%s: boxgate_provider lacks its name, create or decode", path);
    return provider;
}

/* Fills what a provider may leave out with bytes that show it: NaN, or a window past any grid. */
static void mark_unset(bg_detections *found) {
    const gsize room = found->capacity;
    memset(found->corners, 0xff, room * sizeof *found->corners);
    if (found->keypoints)
        memset(found->keypoints, 0xff,
               room * detections_extras(found)->keypoints * sizeof *found->keypoints);
    if (found->rotated)
        memset(found->rotated, 0xff, room * sizeof *found->rotated);
    if (found->masks) {
        memset(found->masks->windows, 0xff, room * sizeof *found->masks->windows);
        memset(found->masks->pixels, 0xff, found->masks->capacity);
    }
}

static gboolean are_finite(const void *fields, gsize size) {
    for (const float *value = fields; size > 0; value++, size -= sizeof *value)
        if (!isfinite(*value))
            return FALSE;
    return TRUE;
}

static gboolean has_extras(const bg_detections *found, guint i) {
    if (found->keypoints)
        return are_finite(detections_points(found, i),
                          detections_extras(found)->keypoints * sizeof *found->keypoints);
    if (found->rotated)
        return are_finite(&found->rotated[i], sizeof *found->rotated);
    return !found->masks || bg_window_fits(found->masks, &found->masks->windows[i]);
}

static gboolean check_extras(const bg_detections *found, const fixture_frame *frame,
                             GError **error) {
    const bg_extra_kind kind = detections_extras(found)->kind;
    for (guint i = 0; i < found->count; i++)
        if (!has_extras(found, i))
            return FAIL(error,
                        "the provider failed on frame '%s': the model has %s, but detection %u has "
                        "none that is valid; fill them in%s",
                        frame->name, extras_name(kind), i,
                        kind == BG_ROTATED ? "" : ", or " PLAIN_RECIPE_ADVICE);
    return TRUE;
}

/* A provider need not give corners, nor upright boxes beside rotated ones. */
static void complete(bg_detections *found, const fixture_frame *frame) {
    const float width = (float)frame->frame.image_width, height = (float)frame->frame.image_height;
    for (guint i = 0; i < found->count; i++) {
        const bg_box box = found->boxes[i];
        if (!are_finite(&found->corners[i], sizeof *found->corners))
            found->corners[i] = (bg_corners){(float)box.y / height, (float)box.x / width,
                                             ((float)box.y + (float)box.h) / height,
                                             ((float)box.x + (float)box.w) / width};
    }
    detections_enclose(found, frame);
}

static gboolean check_scores(const bg_detections *found, const fixture_frame *frame,
                             GError **error) {
    for (uint32_t i = 0; i < found->count; i++)
        if (!isfinite(found->scores[i]))
            return FAIL(error, "the provider failed on frame '%s': the score of box %u is %s",
                        frame->name, i, isnan(found->scores[i]) ? "NaN" : "infinite");
    return TRUE;
}

bg_config provider_config(const bg_plan *plan, const fixture *frames) {
    bg_config config = *bg_plan_describe(plan)->config;
    if (frames->arrays) {
        config.arrays = (const bg_array *)frames->arrays->data;
        config.array_count = frames->arrays->len;
    }
    return config;
}

struct provider_state {
    const bg_provider *provider;
    bg_config config;
    void *state;
    const bg_plan *plan;
};

provider_state *provider_state_new(const char *path, const fixture *frames, GError **error) {
    g_autofree provider_state *self = g_new(provider_state, 1);
    *self = (provider_state){.provider = provider_load(path, error),
                             .config = provider_config(frames->plan, frames),
                             .plan = frames->plan};
    if (!self->provider)
        return NULL;

    self->config = bg_config_for_provider(&self->config, self->provider->version);
    bg_error refusal = {"it gave no reason"};
    if (self->provider->create(&self->config, &self->state, &refusal) != BG_OK)
        return FAIL_NULL(error, "%s: the provider refused this work: %.1000s", path,
                         refusal.message);
    return g_steal_pointer(&self);
}

void provider_state_free(provider_state *self) {
    if (self->provider->destroy)
        self->provider->destroy(self->state);
    g_free(self);
}

bg_detections *provider_decode_frame(const provider_state *self, const fixture_frame *frame,
                                     GError **error) {
    g_autoptr(bg_detections) found = detections_for_message(self->plan, error);
    if (!found)
        return NULL;
    mark_unset(found);

    /* The provider gets a copy, since it may change the pointers; no count is valid until set. */
    bg_detections out = *found;
    bg_masks masks = found->masks ? *found->masks : (bg_masks){0};
    out.masks = found->masks ? &masks : NULL;
    out.count = UINT32_MAX;
    bg_error refusal = {"it gave no reason"};
    if (self->provider->decode(self->state, &frame->frame, &out, &refusal) != BG_OK)
        return FAIL_NULL(error, "the provider failed on frame '%s': %.1000s", frame->name,
                         refusal.message);
    if (out.count > found->capacity)
        return FAIL_NULL(error,
                         "the provider failed on frame '%s': it gave no count, or one past top-K",
                         frame->name);

    found->count = out.count;
    found->candidates = out.candidates;
    if (!check_scores(found, frame, error) || !check_extras(found, frame, error))
        return NULL;
    complete(found, frame);
    return detections_copy(found);
}

static GPtrArray *decode_all(const char *path, const fixture *frames, GError **error) {
    g_autoptr(provider_state) provider = provider_state_new(path, frames, error);
    if (!provider)
        return NULL;

    g_autoptr(GPtrArray) all = detections_list_new();
    for (guint i = 0; i < frames->frames->len; i++) {
        bg_detections *found = provider_decode_frame(provider, frames->frames->pdata[i], error);
        if (!found)
            return NULL;
        g_ptr_array_add(all, found);
    }
    return g_steal_pointer(&all);
}

GPtrArray *provider_decode(const char *path, const fixture *frames, GError **error) {
    fflush(stdout);
    const int own_stdout = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    dup2(STDERR_FILENO, STDOUT_FILENO);

    GPtrArray *all = decode_all(path, frames, error);

    fflush(stdout);
    if (own_stdout >= 0) {
        dup2(own_stdout, STDOUT_FILENO);
        close(own_stdout);
    }
    return all;
}
