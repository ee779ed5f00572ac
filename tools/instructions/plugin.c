/* A qemu plugin that prints how many guest instructions ran between each two calls of getppid().
 * Debian's qemu 7.2 loads plugins but ships no header for them, hence the prototypes. */
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define EXPORTED __attribute__((visibility("default")))

enum { AARCH64_GETPPID = 173, INLINE_ADD_U64 = 0 };

typedef void translation_callback(uint64_t id, void *block);
typedef void syscall_callback(uint64_t id, unsigned cpu, int64_t number);

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, translation_callback *callback);
void qemu_plugin_register_vcpu_syscall_cb(uint64_t id, syscall_callback *callback);
void qemu_plugin_register_vcpu_tb_exec_inline(void *block, int operation, void *counter,
                                              uint64_t amount);
size_t qemu_plugin_tb_n_insns(const void *block);
EXPORTED int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv);

EXPORTED int qemu_plugin_version = 1;

static uint64_t executed, marks;

static void on_translation(__attribute__((unused)) uint64_t id, void *block) {
    qemu_plugin_register_vcpu_tb_exec_inline(block, INLINE_ADD_U64, &executed,
                                             qemu_plugin_tb_n_insns(block));
}

static void on_syscall(__attribute__((unused)) uint64_t id, __attribute__((unused)) unsigned cpu,
                       int64_t number) {
    if (number != AARCH64_GETPPID)
        return;
    if (marks++ % 2)
        fprintf(stderr, "instructions %llu\n", (unsigned long long)executed);
    executed = 0;
}

int qemu_plugin_install(uint64_t id, __attribute__((unused)) const void *info,
                        __attribute__((unused)) int argc, __attribute__((unused)) char **argv) {
    qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
    qemu_plugin_register_vcpu_syscall_cb(id, on_syscall);
    return 0;
}
