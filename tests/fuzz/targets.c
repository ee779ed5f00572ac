/* Each parser that boxgate has of its own, and what is then done with what it accepts. TARGET names
 * one. An input of several files has a line of "--" between them. */
#include "base/files.h"
#include "check/detections.h"
#include "check/difference.h"
#include "check/expected.h"
#include "check/masks.h"
#include "fixture/labels.h"
#include "fixture/package.h"
#include "fixture/packing.h"
#include "fixture/priors.h"
#include "gate/gate.h"
#include "gate/recording/checks.h"
#include "gate/trial.h"
#include "launch/channel.h"
#include "launch/scope.h"
#include "launch/supervisor.h"
#include "report/describe.h"
#include "samples/rows.h"
#include "samples/spans.h"
#include "samples/statistics.h"
#include "samples/tabular.h"
#include "samples/windows.h"
#include "trace/chrome.h"
#include "verdict/verdict.h"

#include <boxgate/wire.h>
#include <math.h>
#include <sys/socket.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct {
    const uint8_t *at, *end;
} input;

static GBytes *next_file(input *in) {
    const uint8_t *start = in->at, *stop = memmem(start, (size_t)(in->end - start), "\n--\n", 4);
    in->at = stop ? stop + 4 : in->end;
    return g_bytes_new(start, (size_t)((stop ? stop : in->end) - start));
}

static char *folder;

static void remove_folder(void) {
    file_remove_tree(folder);
}

static void make_folder(void) {
    if (!folder) {
        folder = g_dir_make_tmp("boxgate-fuzz-XXXXXX", NULL);
        atexit(remove_folder);
    }
}

static void write_next(input *in, const char *name) {
    make_folder();
    g_autoptr(GBytes) content = next_file(in);
    g_autofree char *path = g_build_filename(folder, name, NULL),
                    *parent = g_path_get_dirname(path);
    file_make_folder(parent, NULL);
    g_file_set_contents_full(path, g_bytes_get_data(content, NULL),
                             (gssize)g_bytes_get_size(content), G_FILE_SET_CONTENTS_NONE, 0600,
                             NULL);

    /* GLib 2.74 leaves the end of an earlier, longer input in the file. */
    if (truncate(path, (off_t)g_bytes_get_size(content)) != 0)
        abort();
}

/* Sets options from lines of "key=value". */
static void set_options(options *given, GBytes *file) {
    g_autofree char *text = g_strndup(g_bytes_get_data(file, NULL), g_bytes_get_size(file));
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) pair = g_strsplit(*line, "=", 2);
        for (int id = 0; g_strv_length(pair) == 2 && id < OPT_COUNT; id++)
            if (option_specs[id].group == OPTIONS_DECODE && g_str_equal(options_key(id), pair[0]))
                options_set(given, id, pair[1], NULL, NULL);
    }
}

static array_set *next_arrays(input in) {
    array_set *set = array_set_new();
    while (in.at < in.end) {
        g_autoptr(GBytes) title = next_file(&in), file = next_file(&in);
        g_autofree char *name = g_strndup(g_bytes_get_data(title, NULL), g_bytes_get_size(title));
        saved_array *found =
            name && !array_set_find(set, name) ? npy_parse(name, file, NULL) : NULL;
        if (found)
            g_ptr_array_add(set->arrays, found);
    }
    return set;
}

/* Options, and then the name and the NPY file of each array of an archive. It is added twice: the
 * first settles the model, and the second has one array more, so it must be matched to that. */
static void fuzz_npy(input in) {
    g_auto(options) given = {0};
    g_autoptr(GBytes) flags = next_file(&in);
    set_options(&given, flags);

    g_autoptr(fixture) frames = fixture_new(&given);
    if (!fixture_add_frames(frames, next_arrays(in), "a", NULL))
        return;

    g_autoptr(json_t) number = json_real(1);
    array_set *second = next_arrays(in);
    g_ptr_array_add(second->arrays, array_from_json("other_scale", number));
    if (fixture_add_frames(frames, second, "b", NULL) && frames->config.level_count > 0)
        g_ptr_array_unref(detections_of_frames(frames, frames->plan));
}

static char *write_only(input in, const char *name) {
    write_next(&in, name);
    return g_build_filename(folder, name, NULL);
}

static void fuzz_labels(input in) {
    g_autofree char *path = write_only(in, "labels");
    for (guint classes = 0; classes < 5; classes++)
        for (bg_background place = BG_BACKGROUND_FIRST; place <= BG_NO_BACKGROUND; place++) {
            g_autoptr(GPtrArray) names = labels_read(path, classes, place, NULL);
            for (guint i = 0; names && i < names->len; i++)
                if (names->pdata[i] && !g_utf8_validate(names->pdata[i], -1, NULL))
                    abort();
        }
}

static void fuzz_package(input in) {
    g_autoptr(json_t) manifest = json_parse((const char *)in.at, (gsize)(in.end - in.at), NULL);
    json_decref(package_describe_dump(manifest, NULL));
}

static void fuzz_priors(input in) {
    g_autofree char *path = write_only(in, in.at < in.end && *in.at == 0x93 ? "p.npy" : "p.txt");
    g_autoptr(prior_table) table = priors_read(path, NULL);
    bg_config config = bg_config_default();
    if (table && bg_prior_table_use(table, &config, NULL) == BG_OK)
        bg_priors_settle(&config, NULL);
}

static void fuzz_fixture(input in) {
    for (const char *const *name =
             (const char *[]){"fixture.json", "priors", "labels", "expected", "a.bin", NULL};
         *name; name++)
        write_next(&in, *name);
    g_autoptr(fixture) frames = fixture_load(&(options){.given[OPT_FIXTURE] = folder}, NULL);
    g_autoptr(GPtrArray) expected = frames ? expected_read(frames, NULL) : NULL;
    g_autoptr(GPtrArray) found = expected ? detections_of_frames(frames, frames->plan) : NULL;
    if (!found || expected->len == 0)
        return;
    const match_rules rules = match_rules_of(frames, FALSE);
    g_free(difference_of(frames, found, expected, &rules, "the file"));
}

static void fuzz_bbox(input in) {
    g_autoptr(bg_detections) found = detections_new(8);
    gsize size = (gsize)(in.end - in.at);
    g_autofree guint8 *again = g_malloc(size + 1);
    if (bg_bbox_parse(in.at, size, found, NULL) != BG_OK)
        return;
    bg_status published = bg_bbox_publish(found, (uint32_t)(size / 24), again, size, NULL);
    if (published != BG_OK || memcmp(again, in.at, bg_bbox_size(found->count)) != 0)
        abort();
}

/* Three bytes choose the extras. Publishing what was parsed must give a message that parses to the
 * same, and no mask may be refused its run lengths. */
static void fuzz_message(input in) {
    if (in.end - in.at < 3)
        return;
    const bg_extras extras = {in.at[0] % 4, in.at[1] % 8, in.at[1] % 8, in.at[2] % 8};
    const gsize size = (gsize)(in.end - in.at) - 3, empty = bg_message_size(&extras, 0);
    g_autoptr(bg_detections) found = detections_new(8);
    bg_detections out = *found;
    out.keypoints = (bg_keypoint[8 * 7]){0};
    out.rotated = (bg_rotated_box[8]){0};
    out.masks =
        &(bg_masks){.windows = (bg_mask_window[8]){0}, .pixels = (guint8[99]){0}, .capacity = 99};
    if (bg_message_parse(&extras, in.at + 3, size, &out, NULL) != BG_OK)
        return;

    const uint32_t top_k = (uint32_t)((size - empty) / (bg_message_size(&extras, 1) - empty));
    g_autofree guint8 *once = g_malloc(size), *twice = g_malloc(size);
    if (bg_message_publish(&extras, &out, top_k, once, size, NULL) != BG_OK ||
        bg_message_parse(&extras, once, size, &out, NULL) != BG_OK ||
        bg_message_publish(&extras, &out, top_k, twice, size, NULL) != BG_OK ||
        memcmp(once, twice, size) != 0)
        abort();
    for (uint32_t i = 0; extras.kind == BG_MASKS && i < out.count; i++)
        if (bg_mask_to_coco(out.masks, i, (char[4]){0}, 4) == 0)
            abort();
}

/* COCO's run lengths of a 7x5 mask. What boxgate writes of it must read as the same mask. */
static void fuzz_counts(input in) {
    g_autofree char *text = g_utf8_make_valid((const char *)in.at, in.end - in.at);
    g_autoptr(json_t) given = json_pack("{s:[i,i], s:s}", "size", 5, 7, "counts", text);
    bg_masks *masks = masks_new(BG_AT_PROTOTYPE, 2, 7, 5);
    if (mask_from_json(masks, 0, given, NULL)) {
        g_autoptr(json_t) written = mask_to_json(masks, 0);
        if (!mask_from_json(masks, 1, written, NULL) ||
            mask_area(masks, 0) != mask_area(masks, 1) ||
            mask_area(masks, 0) != mask_shared_area(masks, 0, masks, 1))
            abort();
    }
    masks_free(masks);
}

static void fuzz_profile(input in) {
    for (const char *const *name =
             (const char *[]){"profile.json", "s.json", "scenarios/s.json", NULL};
         *name; name++)
        write_next(&in, *name);
    g_autoptr(gate_plan) plan =
        gate_plan_new(&(options){.given[OPT_PROFILE_DIR] = folder}, (char *[]){NULL}, FALSE, NULL);
    if (plan && !((scenario *)plan->scenarios->pdata[0])->request)
        abort();
}

static scenario_limits *usual_limits(void) {
    component_limits spans[SPAN_COMPONENTS];
    for (int span = 0; span < SPAN_COMPONENTS; span++)
        spans[span] = (component_limits){(char *)span_components[span].id, TRUE, 1, 0.93, NAN};

    const scenario_limits draft = {.scenario_id = (char *)"s",
                                   .model_id = (char *)"m",
                                   .pipeline_id = (char *)"p",
                                   .run_mode = (char *)"sync",
                                   .iterations = 1,
                                   .metrics = {1, 9, 9, 9, 9},
                                   .components = {spans, SPAN_COMPONENTS}};
    g_autoptr(json_t) object = limits_to_json(&draft);
    scenario_limits *limits = limits_from_json(object, "s", NULL);
    if (!limits)
        abort();
    return limits;
}

static void fuzz_output(input in) {
    g_autoptr(GBytes) output = next_file(&in), file = next_file(&in);
    g_autoptr(samples) rows = samples_parse(file, NULL);
    g_autoptr(scenario_limits) limits = usual_limits();
    g_autoptr(attempt_request) request = request_new("s");
    request->identity.work.kind = rows ? SUBJECT_BUILTIN : SUBJECT_EXTERNAL;

    g_autoptr(attempt_result) judged =
        verdict_of(&(observation){.request = request,
                                  .limits = limits,
                                  .outcome = &(attempt_outcome){.kind = OUTCOME_EXITED},
                                  .printed = output,
                                  .samples = rows});
    g_autoptr(json_t) result = result_to_json(judged);
    g_autoptr(attempt_result) stored = result_from_json(result, NULL);
    if (!stored || result_verdict_difference(judged, stored) ||
        (judged->status == STATUS_PASS && judged->components.count < SPAN_COMPONENTS))
        abort();
    table_free(components_table(stored));
    table_free(facts_table(stored));
    table_free(windows_table(stored));
}

static void fuzz_samples(input in) {
    g_autoptr(GBytes) file = g_bytes_new(in.at, (gsize)(in.end - in.at));
    g_autoptr(samples) rows = samples_parse(file, NULL);
    g_autoptr(json_t) windows = rows ? windows_summary(rows, NULL) : NULL,
                      pacing = rows ? pacing_summary(rows, 100) : NULL;
    if (rows && (!windows || !pacing))
        abort();
}

/* What a reader gives can be checked, and comes back from its stored form as it was. */
static void use_spans(duration_table *table, const GError *error) {
    if (!table != (error != NULL))
        abort();
    if (!table)
        return;

    component_limits limit = {.id = (char *)"nms", .p99_max_ms = 1, .max_max_ms = 9};
    const scenario_limits limits = {.components = {&limit, 1}};
    durations_skip(table, 1);
    if (table->columns->len == 0 || !spans_check(table, &limits, NULL))
        return;
    const hidden_group hidden = spans_find_hidden(table, &limits);
    if (hidden.split && !durations_group_by(table, hidden.split->heading, NULL))
        return;

    make_folder();
    g_autoptr(duration_table) stored =
        spans_store(table, folder, NULL) ? spans_load(folder, NULL) : NULL;
    g_autoptr(json_t) rows = rows_of_durations(table),
                      again = stored ? rows_of_durations(stored) : NULL;
    if (!json_equal(rows, again))
        abort();
}

static void fuzz_spans(input in,
                       duration_table *(*parse)(const char *, const span_choice *, GError **)) {
    g_autofree char *text = g_utf8_make_valid((const char *)in.at, in.end - in.at);
    const span_choice choices[] = {
        {.spans = (const char *[]){"nms", NULL}}, {.where = "tid", .is = "1"}, {0}};
    for (gsize i = 0; i < G_N_ELEMENTS(choices); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(duration_table) table = parse(text, &choices[i], &error);
        use_spans(table, error);
    }
}

static void fuzz_durations(input in) {
    g_autoptr(GBytes) file = g_bytes_new(in.at, (gsize)(in.end - in.at));
    g_autofree char *text = text_of_bytes(file, NULL);
    if (text && !g_utf8_validate(text, -1, NULL))
        abort();
    fuzz_spans(in, tabular_parse);
}

static void fuzz_chrome(input in) {
    fuzz_spans(in, chrome_parse);
}

static void fuzz_stored_spans(input in) {
    g_autoptr(GBytes) spans = next_file(&in);
    g_autoptr(json_t) facts = json_parse((const char *)in.at, (gsize)(in.end - in.at), NULL);
    g_autoptr(duration_table) table = spans_parse(spans, facts, NULL);
    if (!table)
        return;

    g_autoptr(scenario_limits) limits = usual_limits();
    g_autoptr(attempt_request) request = request_new("s");
    request->identity.work.kind = SUBJECT_RECORDED;
    result_unref(verdict_of(&(observation){.request = request,
                                           .limits = limits,
                                           .outcome = &(attempt_outcome){.kind = OUTCOME_READ},
                                           .durations = table}));
}

static void fuzz_supervisor(input in) {
    int link[2];
    g_autoptr(GString) line = g_string_new("");
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, link) != 0)
        abort();
    send(link[0], in.at, (size_t)(in.end - in.at), 0);
    g_autoptr(json_t) message = channel_receive(link[1], line, 8192) == CHANNEL_LINE
                                    ? json_parse(line->str, line->len, NULL)
                                    : NULL;
    g_auto(run_message) request = {0};
    if (run_message_read(&request, message, NULL) && request.deadline == DEADLINE_SECONDS &&
        !(request.deadline_s > 0))
        abort();
    g_autoptr(supervisor_scope) scope = scope_new(message, "/", NULL);
    if (scope && scope->launches->len == 0)
        abort();
    /* As a reply it may name any file, so it gets no log to copy into. */
    g_auto(attempt_outcome) outcome =
        supervised_outcome(message, &(launch_request){.stdout_path = "", .stderr_path = ""});
    if (outcome_is_clean(&outcome) || !outcome.fail_stop)
        abort();
    close(link[0]);
    close(link[1]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const struct {
        const char *name;
        void (*run)(input in);
    } targets[] = {{"npy", fuzz_npy},
                   {"labels", fuzz_labels},
                   {"package", fuzz_package},
                   {"priors", fuzz_priors},
                   {"fixture", fuzz_fixture},
                   {"bbox", fuzz_bbox},
                   {"message", fuzz_message},
                   {"counts", fuzz_counts},
                   {"profile", fuzz_profile},
                   {"output", fuzz_output},
                   {"samples", fuzz_samples},
                   {"durations", fuzz_durations},
                   {"chrome", fuzz_chrome},
                   {"stored_spans", fuzz_stored_spans},
                   {"supervisor", fuzz_supervisor}};
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++)
        if (g_str_equal(targets[i].name, TARGET))
            targets[i].run((input){data, data + size});
    return 0;
}
