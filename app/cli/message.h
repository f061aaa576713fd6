// Messages on standard error. File names may hold any bytes, so all text is made safe for a terminal.
#ifndef MESSAGE_H
#define MESSAGE_H

#include <stdbool.h>
#include <stddef.h>
#include <texflow/base.h>

// Copies as much of `text` as fits, with \xNN for each byte that is no part of a printable character.
void text_escape(const char *text, char *out, size_t capacity);

// `text` itself if it is UTF-8, and otherwise a copy in `room` that is escaped as above.
enum { TEXT_BYTES = 32768 };
const char *text_as_utf8(const char *text, char room[TEXT_BYTES]);

// Prints `, "key": "text"` on standard output, or null for empty text. Text that is not UTF-8 is escaped as above.
void print_json_text(const char *key, const char *text);

// One line. Returns false, so that a caller can report and fail at once. Any thread.
__attribute__((format(printf, 1, 2))) bool complain(const char *format, ...);

// Sends the library's messages the same way.
txf_log message_log(void);

// Shows how far the work is, on a terminal only. When `done` reaches `total` the line is cleared.
void message_progress(uint64_t done, uint64_t total);
// The same for work that is measured from 0 to 1. message_progress clears it.
void message_bar(const char *label, float done);

#endif
