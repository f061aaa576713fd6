#include "capped.h"

#include <string.h>
#include <unistd.h>

#ifdef SANITIZED // A sanitizer maps more than any cap.
#define CAP ""
#else // Of data, since a Vulkan driver takes far more address space than memory.
#define CAP "ulimit -d 976562 && "
#endif

// The cap on processor time is no measure: it ends a command that has set out to read all of a huge file.
void expect_refusal(const char *line, int status, const char *name, const char *limit)
{
    char script[512];
    (void)snprintf(script, sizeof script, CAP "ulimit -t 10 && exec \"$0\" %s", line);
    const outcome *result = program_run(WORDS("sh", "-c", script, TEXFLOW_PROGRAM));
    if (result->status != status || !strstr(result->err, name) || !strstr(result->err, limit))
        fail_msg("texflow %s: expected status %d, \"%s\" and \"%s\"; got %d and: %.600s", line, status, name, limit,
                 result->status, result->err);
}

void write_sparse(const char *path, const void *head, size_t head_size, uint64_t size)
{
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(head, 1, head_size, file), head_size);
    assert_int_equal(fclose(file), 0);
    assert_int_equal(truncate(path, (off_t)size), 0);
}

void patch_word(const char *path, long offset, uint32_t word)
{
    FILE *file = fopen(path, "r+b");
    assert_non_null(file);
    assert_int_equal(fseek(file, offset, SEEK_SET), 0);
    assert_int_equal(fwrite(&word, sizeof word, 1, file), 1);
    assert_int_equal(fclose(file), 0);
}

void append_text(const char *path, const char *text, uint32_t times)
{
    FILE *file = fopen(path, "a");
    assert_non_null(file);
    for (uint32_t i = 0; i < times; i++)
        assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}
