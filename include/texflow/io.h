/// Range reads, through the host's hook or from ordinary files. Every function here may run on any thread.
#ifndef TEXFLOW_IO_H
#define TEXFLOW_IO_H

#include <texflow/base.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TXF_CAUSE_SIZE 160

/// A set of files that share a hook, or a bounded number of descriptors.
typedef struct txf_files txf_files;
typedef struct txf_file txf_file;

/// One range. It and its `data` belong to the file from txf_file_read until txf_read_done is true.
typedef struct txf_read {
    uint64_t offset;
    size_t size; ///< Above 0.
    void *data;
    /// May be NULL. Runs once the read is done, on any thread, unless txf_file_read returned true. It may call
    /// txf_load_wake, but nothing in this header.
    void (*notify)(void *user);
    void *user;

    /// TXF_ERROR_TRUNCATED if the file ends inside the range: the bytes before its end are then in `data`.
    /// TXF_ERROR_CHANGED if the file is no longer the one that earlier reads saw.
    txf_result result;
    uint64_t file_size;         ///< Set with TXF_OK and TXF_ERROR_TRUNCATED.
    char cause[TXF_CAUSE_SIZE]; ///< Why it failed, without the file's name.

    void *hook_state; ///< The hook's own.
    txf_file *file;   ///< Private.
    uint32_t phase;   ///< Private.
} txf_read;

/// The host's way to read. Its functions may be called from several threads at once.
typedef struct txf_io {
    /// Makes a handle, and should not wait: a missing file can fail its first read.
    /// TXF_ERROR_UNSUPPORTED leaves this name to be read as an ordinary file.
    txf_result (*open)(void *user, const char *name, void **handle);
    /// No read of the handle is left.
    void (*close)(void *user, void *handle);
    /// Fills `data` as far as the file reaches, and calls txf_read_finish once: before it returns, or later from
    /// any thread.
    void (*read)(void *user, void *handle, txf_read *read);
    /// May be NULL. Asks for an early finish, with TXF_ERROR_CANCELLED. The read may have just finished.
    /// A hook that has `poll` must finish it before returning, since nobody polls while a streamer is destroyed.
    void (*cancel)(void *user, void *handle, txf_read *read);
    /// May be NULL. For a hook with no thread of its own: moves reads on, waiting up to `timeout_ms` for something
    /// to happen. texflow calls it while it waits for a read; the host calls it in each frame.
    void (*poll)(void *user, uint32_t timeout_ms);
    void *user;
} txf_io;

typedef struct txf_files_desc {
    uint32_t struct_size; ///< sizeof this struct.
    txf_io io;            ///< Zeroed selects ordinary files.
    /// Ordinary files that are kept open between reads. The others are opened again when needed. 0 selects 64.
    uint32_t max_open;
    txf_allocator allocator;
} txf_files_desc;

/// `desc` may be NULL, for the defaults. On failure `*out` is NULL.
TXF_API txf_result txf_files_create(const txf_files_desc *desc, txf_files **out);

/// Close its files first. NULL is allowed.
TXF_API void txf_files_destroy(txf_files *files);

/// Reads nothing yet. On failure `*out` is NULL.
TXF_API txf_result txf_file_open(txf_files *files, const char *name, txf_file **out);

/// Every read must be done. NULL is allowed.
TXF_API void txf_file_close(txf_file *file);

/// The name for messages: of an address, without its user, password and query.
TXF_API const char *txf_file_name(const txf_file *file);

/// True if the host's hook reads this file, so that a read may take a round trip.
TXF_API bool txf_file_is_hooked(const txf_file *file);

/// Starts a read. True if it is done already, as an ordinary file's always is.
TXF_API bool txf_file_read(txf_file *file, txf_read *read);

TXF_API bool txf_read_done(const txf_read *read);

/// Waits until a started read is done, and returns its result.
TXF_API txf_result txf_read_wait(txf_read *read);

/// Asks a started read to stop. It stays the file's until it is done. Does nothing if it is done.
TXF_API void txf_read_cancel(txf_read *read);

/// For a hook: ends a read. With TXF_OK, `file_size` is the whole file's. `cause` may be NULL.
TXF_API void txf_read_finish(txf_read *read, txf_result result, uint64_t file_size, const char *cause);

#ifdef __cplusplus
}
#endif
#endif
