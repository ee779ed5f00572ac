#include "gate/operands.h"

#include "base/files.h"

#include <sys/stat.h>
#include <unistd.h>

enum { MOST_FILES = 100000, MOST_SERIES = 100 };

static gboolean matches(const char *pattern, const char *text) {
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

/* Devices, the kernel's own files and folders such as /tmp hold nothing that was chosen for the
 * work, and a folder that holds the results changes with every attempt. */
static gboolean may_be_input(const char *path, const struct stat *about, const char *attempt) {
    if (matches("^/((dev(?!/shm/)|proc|sys)(/|$)|$)", path))
        return FALSE;
    if (!S_ISDIR(about->st_mode))
        return S_ISREG(about->st_mode);

    g_autofree char *inside = g_strconcat(path, "/", NULL);
    return !(about->st_mode & S_ISVTX) && !(attempt && g_str_has_prefix(attempt, inside));
}

/* `folders` are those that were entered already, since links may lead in a circle. */
static void add_files(const char *path, const char *attempt, GHashTable *folders,
                      GPtrArray *files) {
    struct stat about;
    if (files->len > MOST_FILES || stat(path, &about) != 0 || !may_be_input(path, &about, attempt))
        return;
    if (!S_ISDIR(about.st_mode)) {
        g_ptr_array_add(files, g_strdup(path));
        return;
    }

    char *key = g_strdup_printf("%ju %ju", (uintmax_t)about.st_dev, (uintmax_t)about.st_ino);
    g_auto(GStrv) names = g_hash_table_add(folders, key) ? file_list(path, "", NULL) : NULL;
    for (char **name = names; name && *name; name++) {
        g_autofree char *inner = g_build_filename(path, *name, NULL);
        if (!g_str_equal(*name, "__pycache__"))
            add_files(inner, attempt, folders, files);
    }
}

/* What a word names as the program would find it: as a whole, or else after its "=". */
static char *path_of(const scenario *self, const char *word) {
    char *whole = g_canonicalize_filename(word, self->request->cwd);
    const char *value = strchr(word, '=');
    if (!value || !value[1] || g_file_test(whole, G_FILE_TEST_EXISTS))
        return whole;

    g_free(whole);
    return g_canonicalize_filename(value + 1, self->request->cwd);
}

static GPtrArray *files_at(const scenario *self, const char *word, const char *path) {
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (*word)
        add_files(path, self->request->folder, folders, files);
    return files;
}

/* The executable bit tells nothing: on a memory card or a Windows share every file has it. */
static gboolean is_code(const char *path) {
    if (matches("\\.(sh|bash|py[cz]?|pl|rb|lua|m?js|jar|a|c|cc|cpp|cu|h|hpp|go|rs)$", path))
        return TRUE;

    char start[4] = {0};
    const int fd = file_open(path, G_MAXSIZE, NULL);
    if (fd < 0)
        return FALSE;
    const gboolean has_start = read(fd, start, sizeof start) == sizeof start;
    close(fd);
    return has_start && (memcmp(start, "\177ELF", 4) == 0 || memcmp(start, "#!/", 3) == 0 ||
                         memcmp(start, "#! /", 4) == 0);
}

/* As in `sh bench`, where nothing but its place shows that the file is a script. */
static gboolean is_interpreted(char *const *program, char *const *word) {
    for (char *const *before = program + 1; before < word; before++)
        if (**before != '-' || matches("^-[cm]$", *before))
            return FALSE;
    return matches("(^|/)((ba|da|z)?sh|python[0-9.]*|perl|ruby|lua|node)$", program[0]);
}

/* Moves the code among `files` to `code`. */
static void take_code(GPtrArray *files, const char *path, gboolean is_script, GPtrArray *code) {
    for (guint i = 0; i < files->len;)
        if ((is_script && g_str_equal(files->pdata[i], path)) || is_code(files->pdata[i]))
            g_ptr_array_add(code, g_ptr_array_steal_index(files, i));
        else
            i++;
}

/* A number, as in a rotated log's name, is no ending. */
static char *ending_of(const char *name) {
    const char *dot = strrchr(name, '.');
    return g_strdup(dot && matches("^\\.[A-Za-z][A-Za-z0-9]*$", dot) ? dot : "");
}

/* Files whose names differ only in their numbers, as one run's log does from the next, are a
 * series. A digest stands for it, since a name may have spaces or colons. */
static char *series_of(const char *name) {
    g_autoptr(GString) rest = g_string_new("");
    for (; *name; name++)
        if (!g_ascii_isdigit(*name))
            g_string_append_c(rest, *name);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, rest->str, -1);
}

static char *content_of(const char *file) {
    return file_sha256(file, NULL);
}

/* It changes with any write, even one that leaves the content as it was. */
static char *stamp_of(const char *file) {
    struct stat about = {0};
    stat(file, &about);
    return g_strdup_printf("%jd %jd %ld", (intmax_t)about.st_size, (intmax_t)about.st_mtim.tv_sec,
                           about.st_mtim.tv_nsec);
}

static int compare_keys(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer unused) {
    return strcmp(a, b);
}

static GTree *sums_new(void) {
    return g_tree_new_full(compare_keys, NULL, g_free, (GDestroyNotify)g_checksum_free);
}

static void sums_add(GTree *sums, const char *key, const char *line) {
    if (!g_tree_lookup(sums, key))
        g_tree_insert(sums, g_strdup(key), g_checksum_new(G_CHECKSUM_SHA256));
    g_checksum_update(g_tree_lookup(sums, key), (const guchar *)line, -1);
}

static void append_parts(GString *summary, GTree *sums) {
    for (GTreeNode *node = g_tree_node_first(sums); node; node = g_tree_node_next(node))
        g_string_append_printf(summary, "%s%s:%s", summary->len ? " " : "",
                               (const char *)g_tree_node_key(node),
                               g_checksum_get_string(g_tree_node_value(node)));
}

/* In the form of work_identity's `data`: for each ending and each series, a digest of its files'
 * names below `path` and of what `fact` says of them. */
static char *summarise(const GPtrArray *files, const char *path, char *(*fact)(const char *)) {
    g_autoptr(GTree) endings = sums_new(), series = sums_new();
    for (guint i = 0; i < files->len; i++) {
        const char *name = (const char *)files->pdata[i] + strlen(path);
        g_autofree char *said = fact(files->pdata[i]);
        if (!said)
            continue;

        g_autofree char *line = g_strdup_printf("%s %s\n", said, name);
        g_autofree char *ending = ending_of(name), *own_series = series_of(name);
        sums_add(endings, ending, line);
        sums_add(series, own_series, line);
    }

    GString *summary = g_string_new("");
    append_parts(summary, endings);
    if (g_tree_nnodes(series) <= MOST_SERIES)
        append_parts(summary, series);
    return g_string_free(summary, FALSE);
}

static void refuse_too_many(scenario *self, const char *path) {
    g_autofree char *problem = g_strdup_printf(
        "%s holds over %d files, and boxgate reads all that a command's arguments name; name a "
        "smaller folder, or name it inside a script.",
        path, MOST_FILES);
    scenario_refuse(self, HARNESS_SCHEMA_INVALID, STEP_PREFLIGHT, problem);
}

void operands_identify(scenario *self, GPtrArray *code) {
    const guint count = g_strv_length(self->program) - 1;
    char **data = self->request->identity.work.data = g_new0(char *, count + 1);
    self->operand_stamps = g_new0(char *, count + 1);

    for (guint i = 0; i < count; i++) {
        char *const *word = self->program + 1 + i;
        g_autofree char *path = path_of(self, *word);
        g_autoptr(GPtrArray) files = files_at(self, *word, path);
        if (files->len > MOST_FILES) {
            refuse_too_many(self, path);
            g_ptr_array_set_size(files, 0);
        }
        self->operand_stamps[i] = summarise(files, path, stamp_of);
        take_code(files, path, is_interpreted(self->program, word), code);
        data[i] = summarise(files, path, content_of);
    }
}

/* A program may keep a log or a cache among its data, so only the endings and series that it
 * wrote are dropped. Whole ones are, since each run's log may have a new name. */
static char *without_written(const char *data, const char *stamps_before, const char *stamps_now) {
    g_auto(GStrv) parts = g_strsplit(data, " ", -1);
    for (char **part = parts; *part; part++) {
        g_autofree char *before = data_part_like(stamps_before, *part);
        g_autofree char *now = data_part_like(stamps_now, *part);
        if (g_strcmp0(before, now) != 0)
            strchr(*part, ':')[1] = '\0';
    }
    return g_strjoinv(" ", parts);
}

void operands_drop_written(const scenario *self) {
    for (guint i = 0; self->operand_stamps && self->operand_stamps[i]; i++) {
        const char *word = self->program[1 + i];
        g_autofree char *path = path_of(self, word);
        g_autoptr(GPtrArray) files = files_at(self, word, path);
        g_autofree char *stamps = summarise(files, path, stamp_of);

        char **data = &self->request->identity.work.data[i];
        g_autofree char *whole = *data;
        *data = without_written(whole, self->operand_stamps[i], stamps);
    }
}
