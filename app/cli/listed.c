#include "cli/listed.h"

#include "cli/message.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <texflow/scan.h>

enum { LONGEST_PATH = 8192 };

// Leaves a NUL after the text. It stops at anything that can be no list, such as a stream with no end.
static bool read_list(FILE *input, char **text, size_t *size)
{
    FILE *copy = open_memstream(text, size);
    if (!copy)
        return complain("out of memory");
    size_t length = 0, lines = 0;
    bool stored = true;
    for (int byte = 0;
         stored && length <= LONGEST_PATH && lines <= TXF_SCAN_MAX_IMAGES && (byte = getc_unlocked(input)) != EOF;) {
        length = byte == '\0' || byte == '\n' ? 0 : length + 1;
        lines += length == 0;
        stored = putc_unlocked(byte, copy) != EOF;
    }
    int cause = errno;
    if (fclose(copy) != 0 || !stored)
        return complain("out of memory");
    if (ferror(input))
        return complain("cannot read standard input: %s", strerror(cause));
    return feof(input) ||
           complain("standard input must list at most %u paths, of up to %d bytes", TXF_SCAN_MAX_IMAGES, LONGEST_PATH);
}

// Ends each path with a NUL. Returns how many there may be.
static size_t split(char *text, size_t size)
{
    bool lines = strlen(text) == size;
    size_t count = 1;
    for (size_t i = 0; i < size; i++) {
        if (lines && (text[i] == '\n' || (text[i] == '\r' && text[i + 1] == '\n')))
            text[i] = '\0';
        count += text[i] == '\0';
    }
    return count;
}

bool listed_expand(settings *given, FILE *input)
{
    word_list *paths = &given->paths;
    size_t first = 0, size = 0;
    while (first < paths->count && strcmp(paths->words[first], "-") != 0)
        first++;
    if (first == paths->count)
        return true;
    if (!read_list(input, &given->listed, &size))
        return false;
    const char **words = calloc(paths->count + split(given->listed, size), sizeof *words);
    if (!words)
        return complain("out of memory");
    size_t count = 0;
    for (size_t i = 0; i < paths->count; i++) {
        if (strcmp(paths->words[i], "-") != 0)
            words[count++] = paths->words[i];
        for (size_t at = 0; i == first && at < size; at += strlen(given->listed + at) + 1) {
            if (given->listed[at])
                words[count++] = given->listed + at;
        }
    }
    free(paths->words);
    *paths = (word_list){words, count};
    return count > 0 || complain("standard input lists no paths");
}
