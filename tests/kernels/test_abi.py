"""The shared library's symbols, and programs that were built for earlier releases."""
import re
from pathlib import Path

import pytest
from harness import BUILD, FRAMES, SOURCE, boxgate, gate, run, write_baseline

MODELS = SOURCE / "tests/frames"


def test_every_public_function_is_exported_with_a_version():
    headers = "".join(path.read_text() for path in (SOURCE / "include/boxgate").glob("*.h"))
    declared = re.findall(r"^BG_API [^;(]*?(bg_\w+)\(", headers, re.M)
    symbols = run("nm", "-D", "--defined-only", BUILD / "lib/libboxgate.so.1").stdout
    assert sorted(re.findall(r" T (\w+)@@BOXGATE_", symbols)) == sorted(declared)
    assert "bg_decode" in declared


def test_a_provider_of_interface_1_is_told_to_rebuild():
    Path("old.c").write_text(
        "const struct { unsigned version; void *rest[4]; } boxgate_provider = {1};"
    )
    run("cc", "-shared", "-fPIC", "old.c", "-o", "old.so")
    message = boxgate("decode", FRAMES, "--provider", "old.so", status=2).stderr
    assert "interface version 1" in message and "rebuild it" in message


# Built against the headers of the last release, this does what its manual allowed. It also leaves
# garbage wherever nothing read it then, and keeps each structure just before a page that faults.
OLD_PROGRAM = r"""
#include <boxgate/boxgate.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static void *at_page_end(size_t size) {
    char *pages = mmap(NULL, 2 << 16, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + (1 << 16), 1 << 16, PROT_NONE);
    return memset(pages + (1 << 16) - size, 0xa5, size);
}

int main(void) {
    static float offsets[1917][4], logits[1917][91];
    for (int i = 0; i < 1917 * 91; i++)
        logits[i / 91][i % 91] = i == 1400 * 91 + 18 ? 2.0f : -9.0f;

    bg_config *config = at_page_end(sizeof *config), *copy = at_page_end(sizeof *copy);
    *config = bg_config_default();
    memset(&config->array_count + 1, 0xa5, 4);
    config->level_count = 1;
    config->levels[0].loc = (bg_tensor){1, 1917, 4, BG_FP32};
    config->levels[0].conf = (bg_tensor){1, 1917, 91, BG_FP32};
    bg_plan *first, *plan;
    bg_error error = {""};
    if (bg_plan_create(config, &first, &error))
        return puts(error.message), 1;
    *copy = *bg_plan_describe(first)->config;
    if (bg_plan_create(copy, &plan, &error))
        return puts(error.message), 1;

    bg_heads *heads = at_page_end(sizeof *heads);
    bg_heads_set(heads, BG_LOC, offsets, sizeof offsets);
    bg_heads_set(heads, BG_CONF, logits, sizeof logits);
    bg_frame *frame = at_page_end(sizeof *frame);
    memset(frame, 0, offsetof(bg_frame, arrays));
    frame->heads = heads, frame->image_width = 1920, frame->image_height = 1080;

    bg_box boxes[24];
    float scores[24];
    int32_t classes[24];
    bg_detections *found = at_page_end(sizeof *found);
    found->capacity = 24, found->boxes = boxes, found->corners = NULL;
    found->scores = scores, found->classes = classes;
    const bg_plan_info *info = bg_plan_describe(plan);
    const bg_workspace workspace = {malloc(info->workspace_size), info->workspace_size};
    if (bg_decode(plan, frame, workspace, found, &error))
        return puts(error.message), 1;
    printf("%s %d %u: %u of class %d at %d,%d %dx%d\n", info->recipe->name, info->recipe->resize,
           info->anchors, found->count, classes[0], boxes->x, boxes->y, boxes->w, boxes->h);
}
"""

# It decodes through a copy of its configuration, and refuses one that it could not have passed on.
OLD_PROVIDER = r"""
#include <boxgate/boxgate.h>
#include <boxgate/provider.h>
#include <stdlib.h>

static bg_status create(const bg_config *config, void **state, bg_error *error) {
    const bg_config copy = *config;
    return copy.struct_size == sizeof copy ? bg_plan_create(&copy, (bg_plan **)state, error)
                                           : BG_ERROR_UNSUPPORTED;
}

static bg_status decode(void *plan, const bg_frame *frame, bg_detections *found, bg_error *error) {
    const size_t size = bg_plan_describe(plan)->workspace_size;
    void *memory = malloc(size);
    const bg_status status = bg_decode(plan, frame, (bg_workspace){memory, size}, found, error);
    free(memory);
    return status;
}

const bg_provider boxgate_provider = {BG_PROVIDER_VERSION, "old", create, decode};
"""


def build_old(text, *options):
    Path("old.c").write_text(text)
    library = [f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lboxgate"]
    run("cc", f"-I{SOURCE}/tests/kernels/release-2", "old.c", *options, *library)


def test_a_program_of_the_last_release_runs_without_a_rebuild():
    build_old(OLD_PROGRAM, "-o", "old")
    assert run("./old").stdout == "ssd-mobile-300-v1 1 1917: 1 of class 18 at 78,368 804x452\n"


@pytest.mark.parametrize(
    "frames", [FRAMES, MODELS / "yolov8n/exported/jockey_onnx.npz", MODELS / "yolox-nano"]
)
def test_a_provider_of_the_last_release_runs_without_a_rebuild(frames):
    build_old(OLD_PROVIDER, "-shared", "-fPIC", "-o", "old.so")
    write_baseline("profile", iterations=14)
    gate("--provider", "old.so", "--fixture", frames, "--warmup=0")
