#include "evidence/archive/program/extract.h"

#include "base/error.h"
#include "records/files.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdio.h>
#include <sys/stat.h>
#include <zlib.h>

enum { MOST_GIB = 4, MOST_ENTRIES = 100000, DEEPEST_ARCHIVE = 3, BLOCK_BYTES = 1 << 16 };

/* What an archive shares with those inside it. */
typedef struct {
    const char *root;
    gint64 bytes_left, entries_left;
    int depth;
} allowance;

typedef struct {
    struct archive *reader, *disk;
    const char *folder;
    allowance *allowed;
} extraction;

static void extraction_clear(extraction *self) {
    archive_read_free(self->reader);
    archive_write_free(self->disk);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(extraction, extraction_clear)

static const char *cause_of(struct archive *failed) {
    const char *cause = archive_error_string(failed);
    return cause ? cause : "it ends too early";
}

static gboolean fail_damaged(const char *cause, GError **error) {
    return FAIL(error, "the archive is damaged (%s); download or pack it again", cause);
}

static gboolean fail_unwritten(const extraction *self, GError **error) {
    int code = archive_errno(self->disk);
    return FAIL(error, "it cannot be unpacked under %s: %s", g_get_tmp_dir(),
                code > 0 ? g_strerror(code) : cause_of(self->disk));
}

static gboolean fail_too_large(GError **error) {
    return FAIL(error,
                "the archive is too large: it holds over %d GiB or %d files; unpack it yourself, "
                "and give the folder",
                MOST_GIB, MOST_ENTRIES);
}

/* If every path and every link only leads down, no chain of them can lead out. */
static gboolean leads_down(const char *path) {
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    return !g_path_is_absolute(path) && !g_strv_contains((const char *const *)names, "..");
}

static gboolean check_entry(struct archive_entry *entry, GError **error) {
    const char *path = archive_entry_pathname(entry);
    const char *hard_link = archive_entry_hardlink(entry);
    const char *link = hard_link ? hard_link : archive_entry_symlink(entry);
    const mode_t type = archive_entry_filetype(entry);

    if (!path)
        return FAIL(error, "the archive is damaged: a file's name cannot be read");
    if (!leads_down(path))
        return FAIL(error, "the path '%s' leaves the archive; pack the folder by a relative path",
                    path);
    if (link && !leads_down(link))
        return FAIL(error,
                    "the link '%s' to '%s' may leave the archive; pack the file itself, as tar -h "
                    "does",
                    path, link);
    if (!link && type != AE_IFREG && type != AE_IFDIR)
        return FAIL(error, "'%s' is a device or a pipe, which no results folder holds", path);
    return TRUE;
}

/* Moves the entry into the folder, and makes it ours to read and to remove. */
static void relocate(struct archive_entry *entry, const char *folder) {
    g_autofree char *path = g_build_filename(folder, archive_entry_pathname(entry), NULL);
    archive_entry_copy_pathname(entry, path);
    archive_entry_set_perm(entry, 0700);

    if (archive_entry_hardlink(entry)) {
        g_autofree char *link = g_build_filename(folder, archive_entry_hardlink(entry), NULL);
        archive_entry_copy_hardlink(entry, link);
    }
}

/* Bytes are counted as they come, since a zip may understate an entry's size. */
static gboolean copy_data(extraction *self, GError **error) {
    char block[BLOCK_BYTES];
    la_ssize_t size;
    while ((size = archive_read_data(self->reader, block, sizeof block)) > 0) {
        self->allowed->bytes_left -= size;
        if (self->allowed->bytes_left < 0)
            return fail_too_large(error);
        if (archive_write_data(self->disk, block, (size_t)size) < 0)
            return fail_unwritten(self, error);
    }
    return size == 0 || fail_damaged(cause_of(self->reader), error);
}

static gboolean extract_within(const char *path, const char *folder, allowance *allowed,
                               GError **error);

/* It goes by the name, so that a kind which cannot be read is refused and not passed over. What an
 * attempt stored is its evidence, and a hidden file is Finder's note on the real one. */
static gboolean is_inner_archive(struct archive_entry *entry) {
    const char *path = archive_entry_pathname(entry);
    return !archive_entry_symlink(entry) && archive_entry_filetype(entry) != AE_IFDIR &&
           !strstr(path, ATTEMPTS_FOLDER "/") &&
           g_regex_match_simple("(^|/)[^./][^/]*\\.(zip|7z|rar|t[gx]z|tbz2?|tar(\\.\\w+)?)$", path,
                                G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* Puts a folder with the archive's content in the archive's place. */
static gboolean open_inner_archive(const char *path, allowance *allowed, GError **error) {
    if (allowed->depth == DEEPEST_ARCHIVE)
        return FAIL(error, "it is inside %d other archives; unpack those yourself",
                    DEEPEST_ARCHIVE + 1);

    g_autofree char *aside = g_strdup_printf("%s.%d", allowed->root, allowed->depth);
    if (rename(path, aside) != 0 || mkdir(path, 0700) != 0)
        return FAIL_ERRNO(error, "it cannot be unpacked");

    allowed->depth++;
    const gboolean is_open = extract_within(aside, path, allowed, error);
    allowed->depth--;
    return is_open;
}

static gboolean extract_entry(extraction *self, struct archive_entry *entry, GError **error) {
    if (!check_entry(entry, error))
        return FALSE;
    if (archive_entry_size(entry) > self->allowed->bytes_left)
        return fail_too_large(error);

    g_autofree char *inner =
        is_inner_archive(entry) ? g_strdup(archive_entry_pathname(entry)) : NULL;
    relocate(entry, self->folder);
    if (archive_write_header(self->disk, entry) < ARCHIVE_WARN)
        return fail_unwritten(self, error);
    if (!copy_data(self, error))
        return FALSE;
    if (archive_write_finish_entry(self->disk) != ARCHIVE_OK)
        return fail_unwritten(self, error);
    return !inner || open_inner_archive(archive_entry_pathname(entry), self->allowed, error) ||
           FAIL_IN(error, inner);
}

/* libarchive does not check a gzip file's CRC, and damage would then pass for changed evidence. */
static gboolean check_gzip(const char *path, GError **error) {
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return FAIL_ERRNO(error, "it cannot be read");

    char block[BLOCK_BYTES];
    const z_off_t most = (z_off_t)(MOST_GIB + 1) << 30;
    while (!gzdirect(file) && gztell(file) < most && gzread(file, block, sizeof block) > 0)
        continue;

    int code;
    gzerror(file, &code);
    gboolean too_large = gztell(file) >= most;
    gzclose(file);
    if (too_large)
        return fail_too_large(error);
    return code == Z_OK || fail_damaged("its gzip checksum is wrong or missing", error);
}

static gboolean extract_within(const char *path, const char *folder, allowance *allowed,
                               GError **error) {
    g_auto(extraction) self = {.reader = archive_read_new(),
                               .disk = archive_write_disk_new(),
                               .folder = folder,
                               .allowed = allowed};
    archive_read_support_filter_gzip(self.reader);
    archive_read_support_format_tar(self.reader);
    archive_read_support_format_zip(self.reader);
    archive_write_disk_set_options(self.disk, ARCHIVE_EXTRACT_SECURE_SYMLINKS |
                                                  ARCHIVE_EXTRACT_SECURE_NODOTDOT);

    if (archive_read_open_filename(self.reader, path, BLOCK_BYTES) != ARCHIVE_OK)
        return FAIL(error, "not a results folder, or a whole .tar.gz or .zip of one (%s)",
                    cause_of(self.reader));

    while (allowed->entries_left-- >= 0) {
        struct archive_entry *entry;
        int outcome = archive_read_next_header(self.reader, &entry);
        if (outcome == ARCHIVE_EOF)
            return check_gzip(path, error);
        if (outcome != ARCHIVE_OK && outcome != ARCHIVE_WARN)
            return fail_damaged(cause_of(self.reader), error);
        if (!extract_entry(&self, entry, error))
            return FALSE;
    }
    return fail_too_large(error);
}

gboolean extract(const char *path, const char *folder, GError **error) {
    allowance allowed = {
        .root = folder, .bytes_left = (gint64)MOST_GIB << 30, .entries_left = MOST_ENTRIES};
    return extract_within(path, folder, &allowed, error);
}
