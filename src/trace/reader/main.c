/* boxgate-trace-reader FOLDER [SPANS]: finds CTF traces, reads them with libbabeltrace2, and prints
 * their summary or what is wrong with them. It also stores their spans in the folder SPANS. */
#include "base/error.h"
#include "base/files.h"
#include "samples/spans.h"
#include "trace/event.h"
#include "trace/folders.h"
#include "trace/reader/fields.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(bt_graph, bt_graph_put_ref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bt_plugin, bt_plugin_put_ref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bt_value, bt_value_put_ref)

enum { BATCHES_PER_CHECK = 512 };

typedef struct {
    pairing *spans;
    GHashTable *layouts;
    guint64 discarded_events, discarded_packets, batches;
    gint64 began_ns; /* by the wall clock; 0 if that is not known */
} reader;

/* Ends this process unless called again soon. The short limit is on CPU time, so that a busy
 * machine does not look like babeltrace2 spinning. */
static void note_progress(void) {
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = 2}, NULL);
    alarm(30);
}

static void stop_watching_progress(void) {
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    alarm(0);
}

static void note_time(reader *self, gint64 ns) {
    if (ns > 0 && (self->began_ns == 0 || ns < self->began_ns))
        self->began_ns = ns;
}

static void read_message(reader *self, const bt_message *message) {
    uint64_t count = 1;
    span_event event;
    switch (bt_message_get_type(message)) {
    case BT_MESSAGE_TYPE_EVENT:
        if (fields_read(self->layouts, message, &event))
            pairing_add(self->spans, &event);
        note_time(self, fields_wall_time_ns(message));
        break;
    case BT_MESSAGE_TYPE_DISCARDED_EVENTS:
        self->discarded_events +=
            bt_message_discarded_events_get_count(message, &count) ? count : 1;
        break;
    case BT_MESSAGE_TYPE_DISCARDED_PACKETS:
        self->discarded_packets +=
            bt_message_discarded_packets_get_count(message, &count) ? count : 1;
        break;
    default:
        break;
    }
}

static bt_graph_simple_sink_component_consume_func_status consume(bt_message_iterator *iterator,
                                                                  void *data) {
    reader *self = data;
    bt_message_array_const messages;
    uint64_t count = 0;
    bt_message_iterator_next_status status = bt_message_iterator_next(iterator, &messages, &count);
    for (uint64_t i = 0; status == BT_MESSAGE_ITERATOR_NEXT_STATUS_OK && i < count; i++) {
        read_message(self, messages[i]);
        bt_message_put_ref(messages[i]);
    }
    if (self->batches++ % BATCHES_PER_CHECK == 0)
        note_progress();

    /* The two enumerations share their values. */
    return (bt_graph_simple_sink_component_consume_func_status)status;
}

/* Pairing needs no order, so each stream gets a sink of its own and there is no muxer. */
static gboolean run_graph(reader *self, const bt_plugin *ctf, const char *folder) {
    g_autoptr(bt_graph) graph = bt_graph_create(0);
    g_autoptr(bt_value) parameters = bt_value_map_create();
    bt_value *inputs;
    const bt_component_source *source;
    if (!graph || !parameters ||
        bt_value_map_insert_empty_array_entry(parameters, "inputs", &inputs) ||
        bt_value_array_append_string_element(inputs, folder) ||
        bt_graph_add_source_component(
            graph, bt_plugin_borrow_source_component_class_by_name_const(ctf, "fs"), "trace",
            parameters, BT_LOGGING_LEVEL_NONE, &source))
        return FALSE;

    uint64_t streams = bt_component_source_get_output_port_count(source);
    for (uint64_t i = 0; i < streams; i++) {
        g_autofree char *name = g_strdup_printf("sink%" G_GUINT64_FORMAT, i);
        const bt_component_sink *sink;
        if (bt_graph_add_simple_sink_component(graph, name, NULL, consume, NULL, self, &sink) ||
            bt_graph_connect_ports(
                graph, bt_component_source_borrow_output_port_by_index_const(source, i),
                bt_component_sink_borrow_input_port_by_index_const(sink, 0), NULL))
            return FALSE;
    }
    return streams == 0 || bt_graph_run(graph) == BT_GRAPH_RUN_STATUS_OK;
}

/* CTF 2 metadata is a sequence of JSON texts, each after a record separator. It may be wrapped in
 * packets, whose header has a magic number and then, at a fixed place, the major version. */
static gboolean is_ctf_2(const char *folder) {
    enum { RECORD_SEPARATOR = 0x1e, PACKET_MAGIC = 0x75d11d57, MAJOR_VERSION_AT = 35 };
    g_autofree char *path = g_build_filename(folder, "metadata", NULL);
    g_autoptr(GBytes) metadata = file_map(path, G_MAXSIZE, NULL);
    if (!metadata || g_bytes_get_size(metadata) <= MAJOR_VERSION_AT)
        return FALSE;

    const guint8 *bytes = g_bytes_get_data(metadata, NULL);
    guint32 magic;
    memcpy(&magic, bytes, sizeof magic);
    return bytes[0] == RECORD_SEPARATOR || (magic == PACKET_MAGIC && bytes[MAJOR_VERSION_AT] == 2);
}

static gboolean fail_as_babeltrace(GError **error) {
    const bt_error *problem = bt_current_thread_take_error();
    (void)FAIL(error, "the trace is truncated or corrupt: %s",
               problem && bt_error_get_cause_count(problem)
                   ? bt_error_cause_get_message(bt_error_borrow_cause_by_index(problem, 0))
                   : "babeltrace2 gave no reason");
    if (problem)
        bt_error_release(problem);
    return FALSE;
}

/* The length that LTTng's index gives its stream, or 0 if it lists no packet. An index has a header
 * that ends in the size of an entry, then entries that begin with a packet's offset in bytes and
 * its size in bits. All are big-endian. */
static guint64 indexed_length(const char *path) {
    enum { HEADER_BYTES = 16 };
    g_autoptr(GBytes) index = file_map(path, G_MAXSIZE, NULL);
    if (!index || g_bytes_get_size(index) <= HEADER_BYTES)
        return 0;

    gsize size;
    const guint8 *bytes = g_bytes_get_data(index, &size);
    const gsize entry_bytes = bytes[HEADER_BYTES - 1];
    struct {
        guint64 offset, bits;
    } last;
    if (entry_bytes < sizeof last || size < HEADER_BYTES + entry_bytes)
        return 0;

    const gsize entries = (size - HEADER_BYTES) / entry_bytes;
    memcpy(&last, bytes + HEADER_BYTES + (entries - 1) * entry_bytes, sizeof last);
    return GUINT64_FROM_BE(last.offset) + GUINT64_FROM_BE(last.bits) / 8;
}

/* babeltrace2 reads a stream that was cut between packets, or deleted, without complaint. */
static gboolean check_stream_lengths(const char *folder, GError **error) {
    g_autofree char *indexes = g_build_filename(folder, "index", NULL);
    g_auto(GStrv) names = file_list(indexes, ".idx", NULL);
    for (char **name = names; name && *name; name++) {
        g_autofree char *path = g_build_filename(indexes, *name, NULL);
        const guint64 length = indexed_length(path);

        g_autofree char *stream =
            g_strdup_printf("%s/%.*s", folder, (int)(strlen(*name) - strlen(".idx")), *name);
        struct stat info;
        if (length > 0 && (stat(stream, &info) != 0 || (guint64)info.st_size < length))
            return FAIL(error,
                        "the trace is truncated: %s is missing, or shorter than its index says",
                        stream);
    }
    return TRUE;
}

static gboolean read_trace(reader *self, const bt_plugin *ctf, const char *folder, GError **error) {
    note_progress();
    if (is_ctf_2(folder))
        return FAIL(
            error,
            "the trace is in CTF 2, which LTTng writes from 2.15 on, and boxgate "
            "reads only CTF 1.8; record it again, with `lttng create --trace-format=ctf-1.8`, or "
            "start the daemon with LTTNG_SESSIOND_DEFAULT_TRACE_FORMAT=ctf-1.8");
    if (!check_stream_lengths(folder, error))
        return FALSE;
    return run_graph(self, ctf, folder) || fail_as_babeltrace(error);
}

static const bt_plugin *find_ctf_plugin(void) {
    g_autofree char *bundled = file_installed("lib/boxgate/plugins");
    g_setenv("BABELTRACE_PLUGIN_PATH", bundled, FALSE);
    g_setenv("LIBBABELTRACE2_DISABLE_PYTHON_PLUGINS", "1", TRUE);
    const bt_plugin *plugin = NULL;
    bt_plugin_find("ctf", BT_TRUE, BT_FALSE, BT_TRUE, BT_TRUE, BT_FALSE, &plugin);
    return plugin;
}

static gboolean read_traces(reader *self, const char *folder, GError **error) {
    g_autoptr(GPtrArray) traces = trace_folders(folder, error);
    if (!traces)
        return FALSE;
    g_autoptr(bt_plugin) ctf = (bt_plugin *)find_ctf_plugin();
    if (!ctf)
        return FAIL(error, "babeltrace2's ctf plugin is not installed");

    /* Declared after the plugin, so that the event classes in it are let go first. */
    g_autoptr(GHashTable) layouts = fields_cache_new();
    self->layouts = layouts;
    for (guint i = 0; i < traces->len; i++)
        if (!read_trace(self, ctf, traces->pdata[i], error))
            return FALSE;
    return TRUE;
}

static gboolean store(reader *self, const char *folder, GError **error) {
    g_autoptr(duration_table) table = pairing_table(self->spans, error);
    if (!table)
        return FALSE;

    if (self->discarded_events || self->discarded_packets)
        table->loss = g_strdup_printf("The tracer discarded %" G_GUINT64_FORMAT
                                      " events and %" G_GUINT64_FORMAT
                                      " packets, which may hold the slowest spans; record the "
                                      "trace again, with larger buffers",
                                      self->discarded_events, self->discarded_packets);
    if (self->began_ns > 0) {
        g_autoptr(GDateTime) epoch = g_date_time_new_from_unix_utc(0);
        g_autoptr(GDateTime) began = g_date_time_add(epoch, self->began_ns / 1000);
        table->time = g_date_time_format(began, "%Y-%m-%dT%H:%M:%S.%f%:z");
    }
    return spans_store(table, folder, error);
}

/* `spans_folder` may be NULL. */
static json_t *summarise(const char *folder, const char *spans_folder, GError **error) {
    g_autoptr(pairing) spans = pairing_new();
    reader self = {.spans = spans};
    const gboolean read = read_traces(&self, folder, error);
    stop_watching_progress();
    if (!read)
        return NULL;

    g_autoptr(json_t) summary =
        pairing_summary(spans, self.discarded_events, self.discarded_packets);
    if (json_number_at(summary, "events") == 0)
        return FAIL_NULL(error, "the trace has no " TRACE_EVENT_NAME " events");
    if (spans_folder && !store(&self, spans_folder, error))
        return NULL;
    return g_steal_pointer(&summary);
}

int main(int argc, char **argv) {
    if (argc != 2 && argc != 3) {
        puts("boxgate starts this program itself; see boxgate trace --help");
        return EXIT_FAILURE;
    }

    /* babeltrace2 aborts on some damage, which is no reason to dump core. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) summary = summarise(argv[1], argv[2], &error);
    if (summary)
        json_print(summary);
    else
        puts(error->message);

    /* babeltrace2 leaks on a damaged trace, and a sanitizer then ends the process unflushed. */
    fflush(stdout);
    return !summary;
}
