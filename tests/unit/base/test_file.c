#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "tests/support/testing.h"

static void assert_holds(const char *path, const char *expected) {
    AUTO_FREE char *text = NULL;
    size_t size;
    assert_ok(file_read(path, 100, &text, &size, &error));
    assert_string_equal(text, expected);
}

TEST(a_linked_file_is_replaced_only_by_a_commit) {
    const char *target = scratch_file("target", "old"), *link = scratch_path("link");
    assert_int_equal(symlink(target, link), 0);
    OutputFile *abandoned = NULL;
    assert_ok(output_file_open(link, &abandoned, &error));
    fputs("half", abandoned->stream);
    output_file_destroy(abandoned);
    assert_holds(target, "old");
    assert_ok(file_write(link, "new", 3, &error));
    assert_holds(target, "new");
    assert_holds(link, "new");
}

TEST(a_replaced_file_keeps_its_owner_and_mode) {
    const char *path = scratch_file("shared", "old");
    struct stat before, after;
    assert_int_equal(chmod(path, 0640), 0);
    if (geteuid() == 0)
        assert_int_equal(chown(path, 1, 2), 0);
    assert_int_equal(stat(path, &before), 0);
    assert_ok(file_write(path, "new", 3, &error));
    assert_int_equal(stat(path, &after), 0);
    assert_true(after.st_mode == before.st_mode && after.st_uid == before.st_uid && after.st_gid == before.st_gid);
}

TEST(a_draft_that_was_left_behind_is_not_in_the_way) {
    const char *path = scratch_path("state");
    AUTO(OutputFile) left = NULL;
    assert_ok(output_file_open(path, &left, &error));
    assert_ok(file_write(path, "new", 3, &error));
    assert_holds(path, "new");
}

TEST(a_killed_programs_draft_is_removed_and_a_live_one_stays) {
    const char *path = scratch_path("night.db"), *dead = scratch_file("night.db.0badcafe.part", "half");
    const char *other = scratch_file("night.db.mine.part", "a user's own");
    AUTO(OutputFile) live = NULL;
    assert_ok(output_file_open(path, &live, &error));
    assert_ok(file_write(path, "x", 1, &error));
    assert_true(access(dead, F_OK) != 0 && access(other, F_OK) == 0);
    assert_ok(output_file_commit(live, &error));
}

RUN_TESTS(CASE(a_killed_programs_draft_is_removed_and_a_live_one_stays),
          CASE(a_linked_file_is_replaced_only_by_a_commit), CASE(a_replaced_file_keeps_its_owner_and_mode),
          CASE(a_draft_that_was_left_behind_is_not_in_the_way))
