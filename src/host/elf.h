/* What a program or a shared library asks of the dynamic loader, and its functions. */
#ifndef BOXGATE_HOST_ELF_H
#define BOXGATE_HOST_ELF_H

#include <glib.h>

/* It starts as zeros, and each part stays NULL until a file needs one. */
typedef struct {
    GPtrArray *libraries; /* their names, such as "libz.so.1" */
    char *glibc;          /* the newest version that is needed, such as "2.34" */
    char *run_path;       /* of the last file that had one, such as "$ORIGIN/../lib:/opt/lib" */
} elf_needs;

/* Adds the file's needs to `needs`, without repeats. Anything but a 64-bit ELF file has none. */
void elf_add_needs(const char *path, elf_needs *needs);

void elf_needs_clear(elf_needs *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(elf_needs, elf_needs_clear)

/* If the file calls dlopen(): the libraries that its constant strings name, such as "libdec.so.2"
 * or
 * "/opt/lib/libdec.so". Otherwise the list is empty. */
GStrv elf_libraries_named(const char *path);

/* The name of the function at an address in the file, static ones included; or NULL. Of a stripped
 * file only the exported functions are known. */
char *elf_function_at(const char *path, guint64 address);

#endif
