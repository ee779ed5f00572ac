#include "check/provider.h"

#include "base/error.h"
#include "check/extras.h"
#include "check/python/interpreter.h"
#include "check/python/provider.h"
#include "check/reading.h"
#include "host/libraries.h"
#include "host/machine.h"
#include "host/modules.h"
#include "kernels/wire/checks.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define NO_PROCESS "no process could be started for the provider"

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

const bg_provider *provider_load(const char *path, GError **error) {
    if (module_is_python(path))
        return python_provider_load(path, error);

    /* dlopen() reports a library of another architecture as missing. */
    const char *architecture = host_architecture_of(path);
    if (architecture && !g_str_equal(architecture, host_architecture()))
        return FAIL_NULL(error, "%s: the provider is built for %s, but this machine is %s", path,
                         architecture, host_architecture());

    void *library = load_sent_libraries(path) ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    if (!library)
        return FAIL_NULL(error, "the provider cannot be loaded: %s", dlerror());

    const bg_provider *provider = dlsym(library, "boxgate_provider");
    if (!provider)
        return FAIL_NULL(
            error,
            "%s: not a provider, as it does not define boxgate_provider; see <boxgate/provider.h>",
            path);

    if (provider->version != BG_PROVIDER_VERSION)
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

bg_detections *provider_decode_frame(const bg_provider *provider, void *state, const bg_plan *plan,
                                     const fixture_frame *frame, GError **error) {
    g_autoptr(bg_detections) found = detections_for_message(plan, error);
    if (!found)
        return NULL;
    mark_unset(found);

    /* The provider gets a copy, since it may change the pointers; no count is valid until set. */
    bg_detections out = *found;
    bg_masks masks = found->masks ? *found->masks : (bg_masks){0};
    out.masks = found->masks ? &masks : NULL;
    out.count = UINT32_MAX;
    bg_error refusal = {"it gave no reason"};
    if (provider->decode(state, &frame->frame, &out, &refusal) != BG_OK)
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

static GPtrArray *decode_all(const char *path, const fixture *frames, gboolean backwards,
                             GError **error) {
    const bg_provider *provider = provider_load(path, error);
    if (!provider)
        return NULL;
    bg_error refusal = {"it gave no reason"};
    void *state = NULL;
    if (provider->create(bg_plan_describe(frames->plan)->config, &state, &refusal) != BG_OK)
        return FAIL_NULL(error, "%s: the provider refused this work: %.1000s", path,
                         refusal.message);

    const guint count = frames->frames->len;
    g_autoptr(GPtrArray) all = detections_list_new();
    while (all->len < count) {
        const guint index = backwards ? count - 1 - all->len : all->len;
        bg_detections *found = provider_decode_frame(provider, state, frames->plan,
                                                     frames->frames->pdata[index], error);
        if (!found)
            break;
        g_ptr_array_insert(all, backwards ? 0 : -1, found);
    }
    if (provider->destroy)
        provider->destroy(state);

    if (all->len < count) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    return g_steal_pointer(&all);
}

GPtrArray *provider_decode(const char *path, const fixture *frames, GError **error) {
    fflush(stdout);
    const int own_stdout = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    dup2(STDERR_FILENO, STDOUT_FILENO);

    GPtrArray *all = decode_all(path, frames, FALSE, error);

    fflush(stdout);
    if (own_stdout >= 0) {
        dup2(own_stdout, STDOUT_FILENO);
        close(own_stdout);
    }
    return all;
}

/* The child's exit status once it has written its answer. A provider is unlikely to use either. */
enum { CHILD_DECODED = 90, CHILD_FAILED };

/* Writes the error's message or, without one, each frame's detections. */
G_GNUC_NORETURN static void decode_in_child(const char *path, const fixture *frames,
                                            gboolean backwards, int answer_fd) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    alarm((unsigned)options_real(&frames->settings, OPT_SCENARIO_TIMEOUT_SEC));
    dup2(STDERR_FILENO, STDOUT_FILENO);

    GError *error = NULL;
    GPtrArray *all = decode_all(path, frames, backwards, &error);
    GString *answer = g_string_new(all ? "" : error->message);
    for (guint i = 0; all && i < all->len; i++)
        detections_pack(all->pdata[i], answer);

    fflush(stdout);
    if (write(answer_fd, answer->str, answer->len) != (ssize_t)answer->len)
        _exit(EXIT_FAILURE);
    _exit(all ? CHILD_DECODED : CHILD_FAILED);
}

static GPtrArray *parse_answer(const char *bytes, gsize size, const fixture *frames,
                               GError **error) {
    const bg_extras *extras = &bg_plan_describe(frames->plan)->extras;
    g_autoptr(GPtrArray) all = detections_list_new();
    for (bg_detections *found; (found = detections_unpack(extras, &bytes, &size));)
        g_ptr_array_add(all, found);

    if (all->len != frames->frames->len)
        return FAIL_NULL(error, "the provider ended the process before it had decoded every frame");
    return g_steal_pointer(&all);
}

/* The likeliest cause is a decoder that was written for another model or layout. */
static GPtrArray *refuse_crash(int signal_number, const fixture *frames, GError **error) {
    g_autofree char *reading = reading_describe(frames);
    return FAIL_NULL(error,
                     "the provider crashed with signal %d (%s)\n  %s\n  Check that it was written "
                     "for this model. Its create() should refuse any other.",
                     signal_number, g_strsignal(signal_number), reading);
}

static GPtrArray *await_answer(pid_t child, int answer_fd, const fixture *frames, GError **error) {
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
        return FAIL_NULL(error, "the provider had not decoded the frames after %s s",
                         options_text(&frames->settings, OPT_SCENARIO_TIMEOUT_SEC));
    if (WIFSIGNALED(status))
        return refuse_crash(WTERMSIG(status), frames, error);

    g_autoptr(GMappedFile) answer = g_mapped_file_new_from_fd(answer_fd, FALSE, error);
    if (!answer)
        return NULL;
    const char *bytes = g_mapped_file_get_contents(answer);
    const gsize size = g_mapped_file_get_length(answer);
    if (WEXITSTATUS(status) == CHILD_FAILED && size > 0)
        return FAIL_NULL(error, "%.*s", (int)size, bytes);
    return parse_answer(bytes, size, frames, error);
}

GPtrArray *provider_decode_apart(const char *path, const fixture *frames, gboolean backwards,
                                 GError **error) {
    const int answer_fd = memfd_create("provider", MFD_CLOEXEC);
    if (answer_fd < 0) {
        (void)FAIL_ERRNO(error, NO_PROCESS);
        return NULL;
    }

    fflush(NULL);
    const pid_t child = fork();
    if (child == 0)
        decode_in_child(path, frames, backwards, answer_fd);

    GPtrArray *all = NULL;
    if (child > 0)
        all = await_answer(child, answer_fd, frames, error);
    else
        (void)FAIL_ERRNO(error, NO_PROCESS);
    close(answer_fd);
    return all;
}
