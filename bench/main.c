#include "bench.h"

#include <cJSON.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

typedef struct group {
    const char *name;
    bool (*measure)(bench *run);
} group;

static const group groups[] = {
#define BENCH_GROUP(name) {#name, bench_##name},
#include "groups.h"
#undef BENCH_GROUP
    {NULL, NULL},
};

static double read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void bench_command_path(char *path, size_t size)
{
    memset(path, 0, size);
    char *slash = readlink("/proc/self/exe", path, size - sizeof "texflow") > 0 ? strrchr(path, '/') : NULL;
    memcpy(slash ? slash + 1 : path, "texflow", sizeof "texflow");
}

double bench_seconds(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

double bench_cpu_seconds(void)
{
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

double bench_thread_ms(void)
{
    return 1e3 * read_clock(CLOCK_THREAD_CPUTIME_ID);
}

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

double bench_quantile(double *samples, size_t count, double fraction)
{
    qsort(samples, count, sizeof *samples, compare_doubles);
    return samples[(size_t)(fraction * (double)(count - 1) + 0.5)];
}

void bench_report(bench *run, bench_row row)
{
    cJSON *item = cJSON_CreateObject();
    cJSON_AddStringToObject(item, "name", row.name);
    cJSON_AddNumberToObject(item, "value", row.value);
    cJSON_AddStringToObject(item, "unit", row.unit);
    if (row.baseline_name) {
        cJSON_AddNumberToObject(item, "baseline", row.baseline);
        cJSON_AddStringToObject(item, "baseline_name", row.baseline_name);
    }
    cJSON_AddItemToArray(cJSON_GetObjectItem(run->report, "rows"), item);
    if (run->json)
        return;
    printf("%-36s %10.4g %-8s", row.name, row.value, row.unit);
    if (row.baseline_name)
        printf(" %10.4g  %s", row.baseline, row.baseline_name);
    printf("\n");
    (void)fflush(stdout);
}

void bench_note(bench *run, const char *name, const char *text)
{
    cJSON_AddStringToObject(cJSON_GetObjectItem(run->report, "notes"), name, text);
    if (!run->json)
        printf("%-36s %s\n", name, text);
}

static const group *find_group(const char *name)
{
    for (const group *candidate = groups; candidate->name; candidate++) {
        if (strcmp(candidate->name, name) == 0)
            return candidate;
    }
    return NULL;
}

static int usage(FILE *stream, int status)
{
    (void)fputs("usage: texflow-bench [GROUP...] [--quick] [--json] [--device NAME|NUMBER] [--plot FILE.svg]\ngroups:",
                stream);
    for (const group *each = groups; each->name; each++)
        (void)fprintf(stream, " %s", each->name);
    (void)fputs("\nReal inputs come from the folder $TEXFLOW_DATA; without it they are generated.\n", stream);
    return status;
}

int main(int argc, char **argv)
{
    static const struct option options[] = {
        {"quick", no_argument, NULL, 'q'},        {"json", no_argument, NULL, 'j'},
        {"device", required_argument, NULL, 'd'}, {"plot", required_argument, NULL, 'p'},
        {"help", no_argument, NULL, 'h'},         {NULL, 0, NULL, 0},
    };
    bench run = {.data = getenv("TEXFLOW_DATA")};
    for (int option = 0; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        switch (option) {
        case 'q': run.quick = true; break;
        case 'j': run.json = true; break;
        case 'd': run.device = optarg; break;
        case 'p': run.plot = optarg; break;
        case 'h': return usage(stdout, 0);
        default: return usage(stderr, 2);
        }
    }
    for (int i = optind; i < argc; i++) {
        if (!find_group(argv[i])) {
            (void)fprintf(stderr, "texflow-bench: there is no group called %s\n", argv[i]);
            return usage(stderr, 2);
        }
    }

    run.report = cJSON_CreateObject();
    cJSON_AddArrayToObject(run.report, "rows");
    cJSON_AddObjectToObject(run.report, "notes");
    bool measured = true;
    for (int i = optind; i < argc; i++)
        measured &= find_group(argv[i])->measure(&run);
    for (const group *each = groups; optind == argc && each->name; each++)
        measured &= each->measure(&run);
    if (run.json) {
        char *text = cJSON_Print(run.report);
        measured &= text && puts(text) >= 0;
        cJSON_free(text);
    }
    cJSON_Delete(run.report);
    return measured ? 0 : 1;
}
