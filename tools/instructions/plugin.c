/* A qemu plugin that watches the guest between each two calls of getppid(). It prints how many
 * instructions ran there. With the argument `list=N`, it also prints the address and encoding of
 * each instruction of span N, counted from 0, in the order in which they ran.
 * Debian's qemu 7.2 loads plugins but ships no header for them, hence the prototypes. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))
#define UNUSED __attribute__((unused))

enum { AARCH64_GETPPID = 173, INLINE_ADD_U64 = 0, READS_NO_REGISTERS = 0 };

typedef void translation_callback(uint64_t id, void *block);
typedef void execution_callback(unsigned cpu, void *data);
typedef void syscall_callback(uint64_t id, unsigned cpu, int64_t number);

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, translation_callback *callback);
void qemu_plugin_register_vcpu_syscall_cb(uint64_t id, syscall_callback *callback);
void qemu_plugin_register_vcpu_tb_exec_inline(void *block, int operation, void *counter,
                                              uint64_t amount);
void qemu_plugin_register_vcpu_tb_exec_cb(void *block, execution_callback *callback, int flags,
                                          void *data);
size_t qemu_plugin_tb_n_insns(const void *block);
uint64_t qemu_plugin_tb_vaddr(const void *block);
void *qemu_plugin_tb_get_insn(const void *block, size_t index);
const void *qemu_plugin_insn_data(const void *instruction);
EXPORTED int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv);

EXPORTED int qemu_plugin_version = 1;

/* A copy of a translated block, which lives as long as the process. */
typedef struct {
    uint64_t address;
    size_t count;
    uint32_t encodings[];
} basic_block;

static uint64_t executed;
static long marks, listed_span = -1;

static void list_block(UNUSED unsigned cpu, void *data) {
    if (marks != 2 * listed_span + 1)
        return;

    const basic_block *block = data;
    for (size_t i = 0; i < block->count; i++)
        fprintf(stderr, "ran %" PRIx64 " %" PRIx32 "\n", block->address + 4 * i,
                block->encodings[i]);
}

static basic_block *copy_block(const void *block, size_t count) {
    basic_block *copy = malloc(sizeof *copy + count * sizeof *copy->encodings);
    if (!copy)
        abort();

    *copy = (basic_block){qemu_plugin_tb_vaddr(block), count};
    for (size_t i = 0; i < count; i++)
        memcpy(&copy->encodings[i], qemu_plugin_insn_data(qemu_plugin_tb_get_insn(block, i)),
               sizeof *copy->encodings);
    return copy;
}

static void on_translation(UNUSED uint64_t id, void *block) {
    size_t count = qemu_plugin_tb_n_insns(block);
    qemu_plugin_register_vcpu_tb_exec_inline(block, INLINE_ADD_U64, &executed, count);
    if (listed_span >= 0)
        qemu_plugin_register_vcpu_tb_exec_cb(block, list_block, READS_NO_REGISTERS,
                                             copy_block(block, count));
}

static void on_syscall(UNUSED uint64_t id, UNUSED unsigned cpu, int64_t number) {
    if (number != AARCH64_GETPPID)
        return;

    if (marks++ % 2)
        fprintf(stderr, "instructions %" PRIu64 "\n", executed);
    executed = 0;
}

int qemu_plugin_install(uint64_t id, UNUSED const void *info, int argc, char **argv) {
    if (argc > 0 && sscanf(argv[0], "list=%ld", &listed_span) != 1)
        return -1;

    qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
    qemu_plugin_register_vcpu_syscall_cb(id, on_syscall);
    return 0;
}
