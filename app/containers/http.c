// The queue of requests, and what drives libcurl through it.
#include "containers/http.h"

#include "cli/collection.h"
#include "containers/http_request.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_RUNNING = 12, DEFAULT_RETRY_MS = 100, IDLE_MS = 1000, NS_PER_MS = 1000000 };

typedef struct job {
    http_request request; // First, so that libcurl's pointer to it is one to this too.
    struct job *next;
    uint64_t due_ns;
    atomic_bool cancelled;
    bool over;
} job;

typedef struct job_list {
    job *first, **end;
} job_list;

struct http {
    http_desc desc;
    libcurl curl;
    CURLM *multi;
    pthread_t thread;
    atomic_bool stopping;
    atomic_uint unfinished;

    pthread_mutex_t lock; // For `arrivals`, each read's `hook_state`, and the start.
    job_list arrivals;

    pthread_mutex_t driving; // For libcurl, and the rest.
    job_list jobs;
    uint32_t running;
};

bool http_is_address(const char *name)
{
    return strncasecmp(name, "http://", 7) == 0 || strncasecmp(name, "https://", 8) == 0;
}

static void end_attempt(http *web, job *work, CURLcode code)
{
    web->curl.multi_remove_handle(web->multi, work->request.handle);
    web->running--;
    http_request_end(&web->curl, &work->request, code);
}

static void schedule(const http *web, job *work)
{
    work->over = work->request.result != TXF_ERROR_AGAIN;
    uint32_t failures = work->request.failures;
    work->due_ns =
        work->request.progressed ? 0 : clock_ns() + ((uint64_t)web->desc.retry_ms * NS_PER_MS << failures) / 2;
}

static void finish(http *web, job *work)
{
    txf_read *read = work->request.read;
    pthread_mutex_lock(&web->lock);
    read->hook_state = NULL;
    pthread_mutex_unlock(&web->lock);
    web->unfinished--;
    txf_read_finish(read, work->request.result, work->request.file->version.size,
                    work->request.result == TXF_ERROR_CANCELLED ? NULL : work->request.cause);
    free(work);
}

static void advance(http *web, job *work, uint64_t now_ns)
{
    if (work->cancelled && !work->over) {
        if (work->request.handle)
            end_attempt(web, work, CURLE_ABORTED_BY_CALLBACK);
        work->request.result = TXF_ERROR_CANCELLED;
        work->over = true;
    }
    if (work->over || work->request.handle || work->due_ns > now_ns || web->running == MOST_RUNNING)
        return;
    http_request_begin(&web->curl, &work->request);
    if (work->request.handle) {
        web->running++;
        if (web->curl.multi_add_handle(web->multi, work->request.handle) == CURLM_OK)
            return;
        end_attempt(web, work, CURLE_OUT_OF_MEMORY);
    }
    schedule(web, work);
}

// Starts, cancels and finishes jobs, in the order of their arrival. Returns how long it is worth waiting after that.
static uint32_t tend(http *web, uint32_t timeout_ms)
{
    pthread_mutex_lock(&web->lock);
    if (web->arrivals.first) {
        *web->jobs.end = web->arrivals.first;
        web->arrivals = (job_list){.end = &web->arrivals.first};
    }
    pthread_mutex_unlock(&web->lock);

    uint64_t now_ns = clock_ns();
    job **link = &web->jobs.first;
    for (job *work = NULL; (work = *link);) {
        advance(web, work, now_ns);
        if (work->over) {
            *link = work->next;
            finish(web, work);
            timeout_ms = 0;
            continue;
        }
        if (work->due_ns > now_ns && (work->due_ns - now_ns) / NS_PER_MS < timeout_ms)
            timeout_ms = (uint32_t)((work->due_ns - now_ns) / NS_PER_MS) + 1;
        link = &work->next;
    }
    web->jobs.end = link;
    return timeout_ms;
}

static void drive(http *web, uint32_t timeout_ms)
{
    pthread_mutex_lock(&web->driving);
    web->curl.multi_poll(web->multi, NULL, 0, (int)tend(web, timeout_ms), NULL);
    int count = 0;
    web->curl.multi_perform(web->multi, &count);
    for (const CURLMsg *message = NULL; (message = web->curl.multi_info_read(web->multi, &count));) {
        void *work = NULL;
        web->curl.easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &work);
        end_attempt(web, work, message->data.result);
        schedule(web, work);
    }
    tend(web, 0);
    pthread_mutex_unlock(&web->driving);
}

static void *run_thread(void *user)
{
    http *web = user;
    while (!web->stopping)
        drive(web, IDLE_MS);
    return NULL;
}

static bool start(http *web)
{
    if (!libcurl_load(&web->curl) || !(web->multi = web->curl.multi_init()))
        return false;
    (void)signal(SIGPIPE, SIG_IGN); // A TLS library may write to a connection that has been dropped.
    if (!web->desc.threaded || pthread_create(&web->thread, NULL, run_thread, web) == 0)
        return true;
    web->curl.multi_cleanup(web->multi);
    web->multi = NULL;
    return false;
}

static txf_result open_address(void *user, const char *name, void **handle)
{
    http *web = user;
    if (!http_is_address(name))
        return TXF_ERROR_UNSUPPORTED;
    pthread_mutex_lock(&web->lock);
    bool started = web->multi || start(web);
    pthread_mutex_unlock(&web->lock);
    size_t size = strlen(name) + 1;
    http_file *file = started ? calloc(1, sizeof *file + size) : NULL;
    if (!file)
        return started ? TXF_ERROR_MEMORY : TXF_ERROR_IO;
    memcpy(file->address, name, size);
    *handle = file;
    return TXF_OK;
}

static void close_address(void *user, void *handle)
{
    (void)user;
    http_file *file = handle;
    if (file->copy)
        (void)fclose(file->copy);
    free(file);
}

static void start_read(void *user, void *handle, txf_read *read)
{
    http *web = user;
    job *work = calloc(1, sizeof *work);
    if (!work) {
        txf_read_finish(read, TXF_ERROR_MEMORY, 0, NULL);
        return;
    }
    work->request = (http_request){.read = read, .file = handle};
    web->unfinished++;
    pthread_mutex_lock(&web->lock);
    read->hook_state = work;
    *web->arrivals.end = work;
    web->arrivals.end = &work->next;
    pthread_mutex_unlock(&web->lock);
    web->curl.multi_wakeup(web->multi);
}

static void cancel_read(void *user, void *handle, txf_read *read)
{
    (void)handle;
    http *web = user;
    pthread_mutex_lock(&web->lock);
    if (read->hook_state)
        ((job *)read->hook_state)->cancelled = true;
    pthread_mutex_unlock(&web->lock);
    web->curl.multi_wakeup(web->multi);
    http_poll(web, 0);
}

bool http_poll(http *web, uint32_t timeout_ms)
{
    if (!web || web->desc.threaded || web->unfinished == 0)
        return false;
    drive(web, timeout_ms);
    return true;
}

static void poll_hook(void *user, uint32_t timeout_ms)
{
    http_poll(user, timeout_ms);
}

txf_io http_hook(http *web)
{
    return (txf_io){
        .open = open_address,
        .close = close_address,
        .read = start_read,
        .cancel = cancel_read,
        .poll = web && !web->desc.threaded ? poll_hook : NULL,
        .user = web,
    };
}

http *http_create(http_desc desc)
{
    http *web = calloc(1, sizeof *web);
    if (!web)
        return NULL;
    web->desc = desc;
    web->desc.retry_ms = desc.retry_ms ? desc.retry_ms : DEFAULT_RETRY_MS;
    web->arrivals.end = &web->arrivals.first;
    web->jobs.end = &web->jobs.first;
    pthread_mutex_init(&web->lock, NULL);
    pthread_mutex_init(&web->driving, NULL);
    return web;
}

void http_destroy(http *web)
{
    if (!web)
        return;
    if (web->multi && web->desc.threaded) {
        web->stopping = true;
        web->curl.multi_wakeup(web->multi);
        pthread_join(web->thread, NULL);
    }
    if (web->multi)
        web->curl.multi_cleanup(web->multi);
    pthread_mutex_destroy(&web->driving);
    pthread_mutex_destroy(&web->lock);
    free(web);
}
