/* What a program or a shared library asks of the dynamic loader. */
#ifndef BOXGATE_DEVKIT_ELF_H
#define BOXGATE_DEVKIT_ELF_H

#include <glib.h>

typedef struct {
    GPtrArray *libraries; /* their names, such as "libz.so.1" */
    char *glibc;          /* the newest version that is needed, such as "2.34"; or NULL */
} elf_needs;

/* Adds the file's needs to `needs`, without repeats. Anything but a 64-bit ELF file has none. */
void elf_add_needs(const char *path, elf_needs *needs);

#endif
