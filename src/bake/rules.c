#include "bake/rules.h"

#include "base/log.h"
#include "base/memory.h"
#include "catalog/spec.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>
#include <xxhash.h>

typedef struct txfi_rule_key {
    uint64_t hash; // Of `match`, without a final slash.
    size_t index;
} rule_key;

typedef struct txfi_rule_glob {
    const char *text;
    size_t index;
} rule_glob;

static int compare_keys(const void *a, const void *b)
{
    const rule_key *first = a, *second = b;
    if (first->hash != second->hash)
        return first->hash < second->hash ? -1 : 1;
    return (first->index > second->index) - (first->index < second->index);
}

// Room for a name as code points.
typedef utf8proc_int32_t folding[2 * TXF_PACK_NAME_SIZE];

// One name has several spellings in Unicode: macOS writes an accent apart from its letter, and a keyboard does not.
// Text that is not UTF-8 stays as it is.
static const char *fold(const char *text, folding room)
{
    const utf8proc_option_t options = UTF8PROC_NULLTERM | UTF8PROC_STABLE | UTF8PROC_COMPAT | UTF8PROC_COMPOSE;
    const utf8proc_ssize_t capacity = sizeof(folding) / sizeof *room;
    utf8proc_ssize_t length = utf8proc_decompose((const utf8proc_uint8_t *)text, 0, room, capacity, options);
    return length > 0 && length < capacity && utf8proc_reencode(room, length, options) > 0 ? (const char *)room : text;
}

static bool is_valid(const txf_bake_rule *rule)
{
    return rule->match && *rule->match && (uint32_t)rule->role < TXF_BAKE_ROLE_COUNT &&
           (uint32_t)rule->wrap < TXF_BAKE_WRAP_COUNT && rule->cutoff <= 1;
}

txf_result txfi_rules_init(txfi_rules *rules, const txf_bake_desc *desc)
{
    *rules = (txfi_rules){
        .desc = desc,
        .keys = txfi_allocate(&desc->allocator, desc->rule_count + 1, sizeof *rules->keys),
        .globs = txfi_allocate(&desc->allocator, desc->rule_count + 1, sizeof *rules->globs),
        .used = txfi_allocate_zeroed(&desc->allocator, desc->rule_count + 1, sizeof *rules->used),
    };
    if (!rules->keys || !rules->globs || !rules->used)
        return TXF_ERROR_MEMORY;
    for (size_t i = 0; i < desc->rule_count; i++) {
        if (!is_valid(&desc->rules[i]))
            return TXF_ERROR_ARGUMENT;
        folding room;
        const char *match = fold(desc->rules[i].match, room);
        // A glob is looked up as a name too, since files are called "tile[1].png".
        size_t length = strlen(match);
        rules->keys[i] = (rule_key){XXH3_64bits(match, length - (match[length - 1] == '/')), i};
        if (!strpbrk(match, "*?["))
            continue;
        rules->globs[rules->glob_count] = (rule_glob){txfi_strings_copy(&rules->strings, &desc->allocator, match), i};
        if (!rules->globs[rules->glob_count++].text)
            return TXF_ERROR_MEMORY;
    }
    qsort(rules->keys, desc->rule_count, sizeof *rules->keys, compare_keys);
    return TXF_OK;
}

void txfi_rules_finish(txfi_rules *rules)
{
    if (!rules->desc)
        return;
    txfi_release(&rules->desc->allocator, rules->keys);
    txfi_release(&rules->desc->allocator, rules->globs);
    txfi_release(&rules->desc->allocator, rules->used);
    txfi_strings_free(&rules->strings, &rules->desc->allocator);
}

bool txfi_name_is_taken(txf_words include, txf_words exclude, const char *name)
{
    return txfi_spec_takes_name(&(txfi_spec){.desc = {.include = include, .exclude = exclude}}, name);
}

static void take_rule(const txfi_rules *rules, size_t index, txf_bake_rule *sum)
{
    const txf_bake_rule *rule = &rules->desc->rules[index];
    atomic_store_explicit(&rules->used[index], true, memory_order_relaxed);
    sum->role = rule->role ? rule->role : sum->role;
    sum->wrap = rule->wrap ? rule->wrap : sum->wrap;
    sum->exact |= rule->exact;
    sum->cutoff = rule->cutoff != 0 ? rule->cutoff : sum->cutoff;
}

static void take_named(const txfi_rules *rules, const char *start, const char *end, txf_bake_rule *sum)
{
    uint64_t hash = XXH3_64bits(start, (size_t)(end - start));
    size_t low = 0, count = rules->desc->rule_count;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (rules->keys[middle].hash < hash)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < count && rules->keys[low].hash == hash; low++)
        take_rule(rules, rules->keys[low].index, sum);
}

static txf_bake_rule sum_of_rules(const txfi_rules *rules, const char *name)
{
    txf_bake_rule sum = {0};
    for (size_t i = 0; i < rules->glob_count; i++)
        if (txfi_name_is_taken((txf_words){&rules->globs[i].text, 1}, (txf_words){0}, name))
            take_rule(rules, rules->globs[i].index, &sum);
    // From the outermost folder to the file: each part alone, and then with all that is before it.
    for (const char *part = name; *part;) {
        const char *end = part + strcspn(part, "/");
        take_named(rules, part, end, &sum);
        take_named(rules, name, end, &sum);
        part = end + (*end == '/');
    }
    return sum;
}

static void apply(const txf_bake_desc *desc, const txf_bake_rule *rule, txfi_treatment *treatment)
{
    bool colour = (rule->role ? rule->role : treatment->role) == TXF_BAKE_COLOUR;
    if (colour && desc->cutoff > 0)
        treatment->cutoff = desc->cutoff;
    if (desc->linear && (colour || treatment->role == TXF_BAKE_PACKED))
        treatment->role = TXF_BAKE_DATA;
    if (rule->role)
        treatment->role = rule->role;
    if (rule->wrap)
        treatment->wrap = rule->wrap - TXF_BAKE_CLAMP; // The rest are in the order of the flags.
    if (rule->cutoff != 0)
        treatment->cutoff = rule->cutoff > 0 ? rule->cutoff : 0;
}

txfi_intent txfi_rules_intent(const txfi_rules *rules, const txfi_materials *materials, const char *name)
{
    txfi_intent intent = txfi_intent_of_name(materials, name);
    folding room;
    txf_bake_rule rule = sum_of_rules(rules, fold(name, room));
    if (rule.role)
        intent = (txfi_intent){.first = intent.first};
    apply(rules->desc, &rule, &intent.first);
    if (intent.expected)
        apply(rules->desc, &rule, &intent.otherwise);
    intent.exact = rule.exact;
    intent.max_size = rules->desc->max_size > 0 ? rules->desc->max_size : TXF_MAX_SIZE;
    return intent;
}

bool txfi_rules_leave_doubt(const txfi_rules *rules, const txfi_materials *materials, const char *name)
{
    folding room;
    return !rules->desc->linear && txfi_name_is_doubtful(materials, name) &&
           !sum_of_rules(rules, fold(name, room)).role;
}

void txfi_rules_report(const txfi_rules *rules)
{
    for (size_t i = 0; i < rules->desc->rule_count; i++) {
        const txf_bake_rule *rule = &rules->desc->rules[i];
        if (!atomic_load(&rules->used[i]))
            txfi_log(&rules->desc->log, TXF_MESSAGE_SCAN, "%s%s\"%s\" matches no image's name",
                     rule->origin ? rule->origin : "", rule->origin ? ": " : "", rule->match);
    }
}
