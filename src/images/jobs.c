#include "images/jobs.h"

#include "base/memory.h"

// Each holds a file open.
enum { MAX_OPEN = 96, MAX_PARKED = 16 };

void txfi_jobs_start(txfi_jobs *jobs, uint64_t budget, const txf_allocator *allocator)
{
    *jobs = (txfi_jobs){.allocator = allocator, .budget = budget};
    txfi_list_init(&jobs->parked);
    txfi_list_init(&jobs->queue);
    pthread_mutex_init(&jobs->lock, NULL);
}

// Under the lock. NULL is allowed.
static txfi_job *unpark(txfi_jobs *jobs, txfi_job *job)
{
    if (job) {
        txfi_list_remove(&job->link);
        jobs->parked_count--;
    }
    return job;
}

void txfi_jobs_finish(txfi_jobs *jobs)
{
    for (txfi_job *job; (job = txfi_list_first(&jobs->parked));)
        txfi_job_close(jobs, unpark(jobs, job));
    txfi_spares_finish(&jobs->spares);
    pthread_mutex_destroy(&jobs->lock);
}

// Under the lock, which keeps the claim's load from finishing meanwhile.
static void wake_first(const txfi_jobs *jobs)
{
    const txfi_claim *first = txfi_list_first(&jobs->queue);
    if (first)
        txf_load_wake(first->load);
}

bool txfi_jobs_claim(txfi_jobs *jobs, txfi_claim *claim)
{
    for (;;) {
        pthread_mutex_lock(&jobs->lock);
        if (!txfi_list_first(&claim->link))
            txfi_list_append(&jobs->queue, &claim->link);
        bool first = jobs->queue.next == &claim->link;
        bool fits = jobs->open_count == 0 || (jobs->open_count < MAX_OPEN && jobs->used + claim->room <= jobs->budget);
        if (first && fits) {
            jobs->used += claim->room;
            jobs->open_count++;
            txfi_list_remove(&claim->link);
            wake_first(jobs);
        }
        txfi_job *evicted = first && !fits ? unpark(jobs, txfi_list_first(&jobs->parked)) : NULL;
        pthread_mutex_unlock(&jobs->lock);
        if (!evicted)
            return first && fits;
        txfi_job_close(jobs, evicted);
    }
}

void txfi_jobs_withdraw(txfi_jobs *jobs, txfi_claim *claim)
{
    pthread_mutex_lock(&jobs->lock);
    bool first = jobs->queue.next == &claim->link;
    txfi_list_remove(&claim->link);
    if (first)
        wake_first(jobs);
    pthread_mutex_unlock(&jobs->lock);
}

void txfi_jobs_give_back(txfi_jobs *jobs, uint64_t room)
{
    if (room == 0)
        return;
    pthread_mutex_lock(&jobs->lock);
    jobs->used -= room;
    jobs->open_count--;
    wake_first(jobs);
    pthread_mutex_unlock(&jobs->lock);
}

bool txfi_jobs_crowded(txfi_jobs *jobs)
{
    pthread_mutex_lock(&jobs->lock);
    bool crowded = txfi_list_first(&jobs->queue) || jobs->used > jobs->budget / 2;
    pthread_mutex_unlock(&jobs->lock);
    return crowded;
}

static txfi_job *open_picture(txfi_jobs *jobs, txfi_file file, txfi_bytes lent, txfi_fault *fault)
{
    txfi_job *job = txfi_allocate(jobs->allocator, 1, sizeof *job);
    if (!job) {
        txfi_file_close(&file);
        txfi_fault_plain(fault, TXF_ERROR_MEMORY);
        return NULL;
    }
    job->file = file;
    job->lent = lent;
    job->memory = NULL;
    job->room = 0;
    txfi_input input = lent.data ? txfi_bytes_input(&job->lent) : txfi_file_input(&job->file);
    input.ignore_tags = jobs->ignore_tags;
    txf_result result = txfi_picture_begin(&job->picture, input, &jobs->spares, jobs->allocator);
    job->described = result == TXF_OK;
    if (result == TXF_OK || result == TXF_ERROR_AGAIN)
        return job;
    *fault = job->picture.decoder.fault;
    txfi_job_close(jobs, job);
    return NULL;
}

bool txfi_job_describe(txfi_job *job, txfi_fault *fault)
{
    job->described = txfi_picture_continue(&job->picture) == TXF_OK;
    *fault = job->picture.decoder.fault;
    return fault->result == TXF_OK;
}

txfi_job *txfi_job_open(txfi_jobs *jobs, const char *path, txfi_fault *fault)
{
    txfi_file file;
    if (txfi_file_open(&file, path, fault) != TXF_OK)
        return NULL;
    file.reads = &jobs->reads;
    return open_picture(jobs, file, (txfi_bytes){0}, fault);
}

txfi_job *txfi_job_borrow(txfi_jobs *jobs, txfi_bytes bytes, uint64_t version, txfi_fault *fault)
{
    return open_picture(jobs, (txfi_file){.descriptor = -1, .size = bytes.size, .version = version}, bytes, fault);
}

void txfi_job_close(txfi_jobs *jobs, txfi_job *job)
{
    if (!job)
        return;
    uint64_t room = job->room;
    txfi_picture_close(&job->picture);
    txfi_file_close(&job->file);
    txfi_block_give_back(&jobs->spares.blocks, job->memory);
    txfi_release(jobs->allocator, job);
    txfi_jobs_give_back(jobs, room);
}

void txfi_job_park(txfi_jobs *jobs, txfi_job *job)
{
    pthread_mutex_lock(&jobs->lock);
    txfi_list_append(&jobs->parked, &job->link);
    txfi_job *evicted = ++jobs->parked_count > MAX_PARKED ? unpark(jobs, txfi_list_first(&jobs->parked)) : NULL;
    wake_first(jobs);
    pthread_mutex_unlock(&jobs->lock);
    txfi_job_close(jobs, evicted);
}

static bool will_make(const txfi_job *job, const txf_page *page)
{
    txf_page base = {.level = txf_level_fitting(job->picture.width, job->picture.height, TXF_BASE_SIZE)};
    return job->format == page->format && txfi_pass_will_make(&job->pass, page->rect.width > 0 ? page : &base);
}

txfi_job *txfi_job_resume(txfi_jobs *jobs, uint64_t content, const txf_page *page)
{
    txfi_job *found = NULL;
    pthread_mutex_lock(&jobs->lock);
    for (txfi_link *link = jobs->parked.previous; link != &jobs->parked && !found; link = link->previous) {
        txfi_job *job = (txfi_job *)link;
        if (job->content == content && will_make(job, page))
            found = job;
    }
    unpark(jobs, found);
    pthread_mutex_unlock(&jobs->lock);
    return found;
}
