/* Saving and restoring the private layer over files. */
#include "base/alloc.h"
#include "base/folders.h"
#include "host/files/descriptors.h"
#include "host/files/snapshot.h"
#include "host/layer/opening.h"
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { COPIES = 2 };

static char top[PATH_MAX];

static void ignore_use(const mv_file_use *use) {
    (void)use;
}

static void ignore_input(mv_dependence dependence, int folder, const char *path) {
    (void)dependence, (void)folder, (void)path;
}

static void ignore_change(void) {
}

static void ignore_copy(mv_file_id id) {
    (void)id;
}

__attribute__((noreturn)) static void refuse(const char *what) {
    fprintf(stderr, "refused: %s\n", what);
    abort();
}

static mv_path here(const char *name) {
    return (mv_path){AT_FDCWD, name};
}

static int open_private(const char *name, int flags) {
    static mv_opened opened;
    return (int)mv_open(here(name), flags, 0644, false, &opened);
}

static void put(int descriptor, const char *text) {
    CU_ASSERT_EQUAL(write(descriptor, text, strlen(text)), (ssize_t)strlen(text));
}

static void write_private(const char *name, const char *text) {
    int descriptor = open_private(name, O_WRONLY | O_CREAT | O_TRUNC);
    put(descriptor, text);
    close(descriptor);
}

static const char *rest_of(int descriptor) {
    static char text[64];
    ssize_t got = read(descriptor, text, sizeof text - 1);
    text[got < 0 ? 0 : got] = '\0';
    return got < 0 ? "(none)" : text;
}

static const char *private_text(const char *name) {
    int descriptor = open_private(name, O_RDONLY);
    const char *text = rest_of(descriptor);
    close(descriptor);
    return text;
}

static void begin(void) {
    static const mv_layer_client client = {ignore_use, ignore_input, ignore_change, ignore_copy, refuse};
    char pattern[] = "/tmp/snapshots-XXXXXX";
    CU_ASSERT_FATAL(mkdtemp(pattern) && realpath(pattern, top) && chdir(top) == 0);
    mv_layer = (mv_layer_state){.client = &client};
    snprintf(mv_layer.root, sizeof mv_layer.root, "%.900s/" MV_LAYERS_PREFIX "test/1", top);
    int input = creat("input", 0644);
    put(input, "original");
    close(input);
    mv_descriptors_prepare();
    mv_descriptors_spawn(COPIES);
}

static void end(void) {
    mv_descriptors_clear(COPIES);
    int input = open("input", O_RDONLY);
    CU_ASSERT_STRING_EQUAL(rest_of(input), "original");
    close(input);
    CU_ASSERT_EQUAL(chdir("/"), 0);
    mv_remove_tree(top);
}

static void names_and_contents_come_back_in_any_order(void) {
    begin();
    mv_files_snapshot *untouched = mv_files_save(COPIES);
    write_private("input", "first");
    CU_ASSERT_EQUAL(mv_create_node(here("out"), S_IFDIR | 0755), 0);
    write_private("out/a", "kept");
    mv_files_snapshot *first = mv_files_save(COPIES);
    write_private("input", "second, and longer");
    CU_ASSERT_EQUAL(mv_rename(here("out"), here("moved"), 0), 0);
    CU_ASSERT_EQUAL(mv_rename(here("input"), here("moved/a"), 0), 0);
    mv_files_snapshot *second = mv_files_save(COPIES);
    for (int round = 0; round < 2; round++) {
        mv_files_restore(first);
        CU_ASSERT_STRING_EQUAL(private_text("input"), "first");
        CU_ASSERT_STRING_EQUAL(private_text("out/a"), "kept");
        CU_ASSERT_STRING_EQUAL(private_text("moved/a"), "(none)");
        mv_files_restore(untouched);
        CU_ASSERT_STRING_EQUAL(private_text("input"), "original");
        CU_ASSERT_STRING_EQUAL(private_text("out/a"), "(none)");
        mv_files_restore(second);
        CU_ASSERT_STRING_EQUAL(private_text("input"), "(none)");
        CU_ASSERT_STRING_EQUAL(private_text("moved/a"), "second, and longer");
    }
    end();
}

static int open_for_copy(int copy, const char *name) {
    mv_descriptors_switch(copy);
    int descriptor = open_private(name, O_RDWR | O_CREAT);
    mv_descriptor_add(descriptor, NULL)->path = mv_copy(name, strlen(name) + 1);
    put(descriptor, name);
    lseek(descriptor, 2, SEEK_SET);
    return descriptor;
}

static void descriptors_come_back_with_their_offsets(void) {
    begin();
    int named = open_for_copy(0, "named"), unnamed = open_for_copy(1, "unnamed");
    CU_ASSERT_EQUAL(named, unnamed);
    CU_ASSERT_EQUAL(mv_remove_name(here("unnamed"), false), 0);
    mv_files_snapshot *saved = mv_files_save(COPIES);
    put(unnamed, "overwritten");
    int later = open_for_copy(0, "later");
    put(named, "overwritten");
    mv_files_restore(saved);
    CU_ASSERT_STRING_EQUAL(rest_of(later), "(none)");
    CU_ASSERT_STRING_EQUAL(rest_of(named), "med");
    put(named, "!");
    CU_ASSERT_STRING_EQUAL(private_text("named"), "named!");
    mv_descriptors_switch(1);
    CU_ASSERT_STRING_EQUAL(rest_of(unnamed), "named");
    end();
}

CU_TestInfo mv_snapshot_tests[] = {
    {"names and contents come back in any order", names_and_contents_come_back_in_any_order},
    {"descriptors come back with their offsets", descriptors_come_back_with_their_offsets},
    CU_TEST_INFO_NULL,
};
