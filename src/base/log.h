#ifndef TXFI_LOG_H
#define TXFI_LOG_H

#include <texflow/base.h>

__attribute__((format(printf, 3, 4))) void txfi_log(const txf_log *log, txf_message id, const char *format, ...);
// One that drops every message.
txf_log txfi_log_silent(void);

#endif
