#include "base/files.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define BYTE_ORDER_MARK 0xfeff

static gboolean check_regular(int fd, const char *path, gsize limit, GError **error) {
    struct stat info;
    if (fstat(fd, &info) != 0)
        return FAIL_ERRNO(error, path);
    if (!S_ISREG(info.st_mode))
        return FAIL(error, "%s: not a regular file", path);
    if ((gsize)info.st_size > limit)
        return FAIL(error, "%s: larger than the limit of %zu MiB", path, limit >> 20);
    return TRUE;
}

int file_open(const char *path, gsize limit, GError **error) {
    /* Without O_NONBLOCK, opening a pipe that nobody writes would never return. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) {
        (void)FAIL_ERRNO(error, path);
        return -1;
    }

    if (!check_regular(fd, path, limit, error)) {
        close(fd);
        return -1;
    }
    return fd;
}

GBytes *file_map(const char *path, gsize limit, GError **error) {
    int fd = file_open(path, limit, error);
    if (fd < 0)
        return NULL;

    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(fd, FALSE, error);
    close(fd);
    if (!mapped) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    return g_mapped_file_get_bytes(mapped);
}

/* `mark` is the byte-order mark as this machine reads it. GLib's own converter is used, since a
 * board may lack the modules of iconv. */
static char *text_of_utf16(const char *data, gsize size, gunichar2 mark, GError **error) {
    g_autofree gunichar2 *units = g_memdup2(data, size);
    const glong count = (glong)size / 2;
    for (glong i = 0; i < count; i++) {
        if (units[i] == 0)
            return FAIL_NULL(error, "it has a NUL at byte %ld, so it is damaged, or not text",
                             2 * i);
        if (mark != BYTE_ORDER_MARK)
            units[i] = GUINT16_SWAP_LE_BE(units[i]);
    }

    char *text = size % 2 ? NULL : g_utf16_to_utf8(units + 1, count - 1, NULL, NULL, NULL);
    return text ? text : FAIL_NULL(error, "damaged UTF-16; save it as UTF-8");
}

char *text_of_bytes(GBytes *bytes, GError **error) {
    gsize size;
    const char *data = g_bytes_get_data(bytes, &size);
    if (size == 0)
        return g_strdup("");

    /* Windows PowerShell's `>` writes UTF-16, and Notepad may mark UTF-8. */
    gunichar2 first = 0;
    memcpy(&first, data, MIN(size, sizeof first));
    if (first == BYTE_ORDER_MARK || first == GUINT16_SWAP_LE_BE(BYTE_ORDER_MARK))
        return text_of_utf16(data, size, first, error);

    const gsize mark = size >= 3 && memcmp(data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    const char *bad;
    if (g_utf8_validate_len(data + mark, size - mark, &bad))
        return g_strndup(data + mark, size - mark);
    if (*bad == '\0')
        return FAIL_NULL(error, "it has a NUL at byte %td, so it is damaged, or not UTF-8 text",
                         bad - data);
    return FAIL_NULL(error, "not UTF-8 text, at byte %td; save it as UTF-8", bad - data);
}

char *file_read_text(const char *path, gsize limit, GError **error) {
    g_autoptr(GBytes) bytes = file_map(path, limit, error);
    if (!bytes)
        return NULL;

    char *text = text_of_bytes(bytes, error);
    if (!text)
        g_prefix_error(error, "%s: ", path);
    return text;
}

gboolean file_write(const char *path, const void *data, gssize size, GError **error) {
    GFileSetContentsFlags flags = G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE;
    return g_file_set_contents_full(path, data, size, flags, 0666, error);
}

gboolean file_sync(const char *path, GError **error) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return FAIL_ERRNO(error, path);

    /* Some network file systems cannot sync a folder, and say EINVAL. */
    gboolean synced = fsync(fd) == 0 || errno == EINVAL || FAIL_ERRNO(error, path);
    close(fd);
    return synced;
}

char *file_sha256(const char *path, GError **error) {
    int fd = file_open(path, G_MAXSIZE, error);
    if (fd < 0)
        return NULL;

    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guchar block[1 << 16];
    ssize_t got;
    while ((got = TEMP_FAILURE_RETRY(read(fd, block, sizeof block))) > 0)
        g_checksum_update(checksum, block, got);

    int cause = errno;
    close(fd);
    if (got < 0)
        return FAIL_NULL(error, "%s: %s", path, g_strerror(cause));
    return g_strdup(g_checksum_get_string(checksum));
}

gboolean file_has_mark(GBytes *file, gsize offset, const char *mark) {
    const void *found = g_bytes_get_region(file, strlen(mark), offset, 1);
    return found && memcmp(found, mark, strlen(mark)) == 0;
}

const char *file_kind_of_archive(GBytes *file) {
    static const struct {
        gsize offset;
        const char *mark, *kind;
    } kinds[] = {
        {0, "PK\3\4", "a zip archive"},      {0, "\x1f\x8b\x08", "a gzip archive"},
        {0, "\xfd\x37zXZ", "an xz archive"}, {0, "\x28\xb5\x2f\xfd", "a zstd archive"},
        {0, "7z\xbc\xaf", "a 7z archive"},   {4, "1AY&SY", "a bzip2 archive"},
        {257, "ustar", "a tar archive"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (file_has_mark(file, kinds[i].offset, kinds[i].mark))
            return kinds[i].kind;
    return NULL;
}

gboolean file_has_ending(const char *name, const char *ending) {
    return strlen(name) >= strlen(ending) &&
           g_ascii_strcasecmp(name + strlen(name) - strlen(ending), ending) == 0;
}

static int compare_names(gconstpointer a, gconstpointer b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GStrv file_list(const char *folder, const char *suffix, GError **error) {
    g_autoptr(GDir) listing = g_dir_open(folder, 0, error);
    if (!listing)
        return NULL;

    GPtrArray *names = g_ptr_array_new();
    for (const char *name; (name = g_dir_read_name(listing));)
        if (name[0] != '.' && file_has_ending(name, suffix))
            g_ptr_array_add(names, g_strdup(name));

    g_ptr_array_sort(names, compare_names);
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, FALSE);
}

gboolean file_make_folder(const char *path, GError **error) {
    return g_mkdir_with_parents(path, 0777) == 0 || FAIL_ERRNO(error, path);
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *info,
                        G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *place) {
    remove(path);
    return 0;
}

void file_remove_tree(const char *path) {
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

char *file_installed(const char *relative) {
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(program ? program : ".");
    const char *up = g_str_has_suffix(folder, "/bin") ? ".." : "../..";
    g_autofree char *path = g_build_filename(folder, up, relative, NULL);
    return g_canonicalize_filename(path, NULL);
}
