#include "material/report.h"

#include "cli/message.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_NAME = 1024, LEAST_COLUMN = 16, MOST_COLUMN = 56 };

// Level 0 is three quarters of all levels.
#define ALL_LEVELS (4.0 / 3)

typedef struct printable {
    char text[LONGEST_NAME];
} printable;

static printable printable_of(const char *text)
{
    printable out;
    text_escape(text, out.text, sizeof out.text);
    return out;
}

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool is_left_out(const txf_material_outcome *outcome, uint32_t map)
{
    static const txf_map_role none[4] = {0};
    return outcome->targets && memcmp(txf_targets_get_info(outcome->targets)->roles[map], none, sizeof none) == 0;
}

static const char *why_left_out(const txf_map *map)
{
    return map->doubtful ? "a preview, by its size" : "other maps give all that it holds";
}

static const char *roles_text(const txf_material_outcome *outcome, uint32_t map, char text[TXF_MAP_ROLES_TEXT_SIZE])
{
    return txf_map_roles_text(
        outcome->targets ? txf_targets_get_info(outcome->targets)->roles[map] : outcome->set->maps[map].roles, text);
}

static double block_bytes(const txf_targets_info *info, float bits)
{
    return (double)bits / 8 * info->width * info->height * ALL_LEVELS;
}

static int widen(int column, const char *path)
{
    size_t length = strlen(base_name(path));
    return length > (size_t)column && length <= MOST_COLUMN ? (int)length : column;
}

static void print_roles(const txf_material_outcome *outcome, int column)
{
    const txf_map_set *set = outcome->set;
    for (uint32_t i = 0; i < set->map_count; i++) {
        char roles[TXF_MAP_ROLES_TEXT_SIZE];
        printf("  %-*s  ", column, printable_of(base_name(set->maps[i].path)).text);
        if (is_left_out(outcome, i))
            printf("skipped: %s\n", why_left_out(&set->maps[i]));
        else
            printf("%s%s\n", roles_text(outcome, i, roles),
                   set->maps[i].roles[0] == TXF_MAP_NORMAL ? " (by its slopes)" : "");
    }
    for (const txf_map_skipped *each = set->skipped; each < set->skipped + set->skipped_count; each++)
        printf("  %-*s  skipped: %s\n", column, printable_of(base_name(each->path)).text, each->reason);
}

static void print_psnr_row(const char *label, int column, const float *levels, uint32_t count)
{
    printf("  %-*s", column, printable_of(label).text);
    for (uint32_t level = 0; level < count; level++)
        printf("%6.1f", (double)levels[level]);
    putchar('\n');
}

static void print_quality(const txf_material_outcome *outcome, const txf_material_quality *quality, int column)
{
    const txf_targets_info *info = txf_targets_get_info(outcome->targets);
    printf("\n  %-*s", column, "PSNR (dB), level");
    for (uint32_t level = 0; level < info->level_count; level++)
        printf("%6" PRIu32, level);
    putchar('\n');
    for (uint32_t i = 0; i < outcome->material->map_count; i++)
        print_psnr_row(outcome->material->maps[i].name, column, quality->maps[i], info->level_count);
    print_psnr_row("all", column, quality->levels, info->level_count);
    print_psnr_row("between texels", column, &quality->between_texels, 1);
    print_psnr_row("between levels", column, &quality->between_levels, 1);

    const char *const labels[] = {"this material", "BC1 and BC5", "BC7 and BC5"};
    const float bits[] = {quality->bits_per_texel, info->bc_low_bits, info->bc_high_bits};
    printf("\n  %-*s  bits a texel  MiB, all levels\n", column, "GPU memory");
    for (int i = 0; i < 3; i++)
        printf("  %-*s%14.2f%17.2f\n", column, labels[i], (double)bits[i],
               (i == 0 ? (double)quality->bytes : block_bytes(info, bits[i])) / (1 << 20));
}

void material_report_text(const txf_material_outcome *outcome, const txf_material_quality *quality, bool brief)
{
    const txf_map_set *set = outcome->set;
    printf("%s: ", printable_of(set->name).text);
    if (!quality) {
        puts(outcome->reused ? "unchanged" : "failed");
        return;
    }
    const txf_targets_info *info = txf_targets_get_info(outcome->targets);
    printf("%" PRIu32 "x%" PRIu32 ", %" PRIu32 " channel%s%s, %.2f bits a texel, %.2f dB\n", info->width, info->height,
           info->channel_count, info->channel_count == 1 ? "" : "s", info->cutoff > 0 ? ", cut out" : "",
           (double)quality->bits_per_texel, (double)quality->psnr);
    int column = LEAST_COLUMN;
    for (uint32_t i = 0; i < set->map_count; i++)
        column = widen(column, set->maps[i].path);
    for (uint32_t i = 0; i < set->skipped_count; i++)
        column = widen(column, set->skipped[i].path);
    print_roles(outcome, column);
    if (!brief)
        print_quality(outcome, quality, column);
}

static void print_json_levels(const float *levels, uint32_t count)
{
    for (uint32_t level = 0; level < count; level++)
        printf("%s%.3f", level == 0 ? ", \"levels\": [" : ", ", (double)levels[level]);
    putchar(']');
}

static void print_json_file(bool first, const char *path, const char *key, const char *text)
{
    printf("%s{\"used\": %s", first ? "" : ", ", strcmp(key, "role") == 0 ? "true" : "false");
    print_json_text("file", path);
    print_json_text(key, text);
}

static void print_json_files(const txf_material_outcome *outcome, const txf_material_quality *quality)
{
    const txf_map_set *set = outcome->set;
    printf(", \"files\": [");
    for (uint32_t i = 0, kept = 0; i < set->map_count; i++) {
        char roles[TXF_MAP_ROLES_TEXT_SIZE];
        bool left_out = is_left_out(outcome, i);
        print_json_file(i == 0, set->maps[i].path, left_out ? "reason" : "role",
                        left_out ? why_left_out(&set->maps[i]) : roles_text(outcome, i, roles));
        if (quality && !left_out)
            print_json_levels(quality->maps[kept++], txf_targets_get_info(outcome->targets)->level_count);
        putchar('}');
    }
    for (uint32_t i = 0; i < set->skipped_count; i++) {
        print_json_file(i + set->map_count == 0, set->skipped[i].path, "reason", set->skipped[i].reason);
        putchar('}');
    }
    putchar(']');
}

void material_report_json(const txf_material_outcome *outcome, const txf_material_quality *quality)
{
    printf("\"status\": \"%s\"", quality ? "encoded" : outcome->reused ? "unchanged" : "failed");
    print_json_text("name", outcome->set->name);
    if (quality) {
        const txf_targets_info *info = txf_targets_get_info(outcome->targets);
        printf(", \"width\": %" PRIu32 ", \"height\": %" PRIu32 ", \"channels\": %" PRIu32 ", \"cutoff\": %g",
               info->width, info->height, info->channel_count, (double)info->cutoff);
        printf(", \"bits_per_texel\": %.4f, \"gpu_bytes\": %" PRIu64 ", \"bc_low_bits\": %g, \"bc_high_bits\": %g",
               (double)quality->bits_per_texel, quality->bytes, (double)info->bc_low_bits, (double)info->bc_high_bits);
        printf(", \"psnr\": %.3f, \"psnr_between_texels\": %.3f, \"psnr_between_levels\": %.3f", (double)quality->psnr,
               (double)quality->between_texels, (double)quality->between_levels);
        print_json_levels(quality->levels, info->level_count);
    }
    print_json_files(outcome, quality);
}
