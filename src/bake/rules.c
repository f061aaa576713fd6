#include "bake/rules.h"

#include "base/log.h"
#include "base/memory.h"
#include "catalog/spec.h"

#include <string.h>
#include <utf8proc.h>
#include <xxhash.h>

// What some rules say together. Each setting is that of the last rule to give it, whose place it keeps.
typedef struct verdict {
    txf_bake_rule rule;
    uint64_t role_place, wrap_place, cutoff_place; // 0 where none gives it.
} verdict;

typedef struct txfi_rule_group {
    const char *text;
    verdict said;
    atomic_bool used;
} rule_group;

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

// The places of `other` count from `start`.
static void add_verdict(verdict *sum, const verdict *other, uint64_t start)
{
    sum->rule.exact |= other->rule.exact;
    if (other->rule.role && start + other->role_place > sum->role_place) {
        sum->rule.role = other->rule.role;
        sum->role_place = start + other->role_place;
    }
    if (other->rule.wrap && start + other->wrap_place > sum->wrap_place) {
        sum->rule.wrap = other->rule.wrap;
        sum->wrap_place = start + other->wrap_place;
    }
    if (other->rule.cutoff != 0 && start + other->cutoff_place > sum->cutoff_place) {
        sum->rule.cutoff = other->rule.cutoff;
        sum->cutoff_place = start + other->cutoff_place;
    }
}

// TXF_NONE if memory runs out.
static uint32_t group_for(txfi_rules *rules, const char *match)
{
    size_t length = strlen(match);
    uint32_t hash = (uint32_t)XXH3_64bits(match, length - (match[length - 1] == '/'));
    for (uint32_t cursor = 0, i; (i = txfi_table_next(&rules->by_name, hash, &cursor)) != TXF_NONE;)
        if (strcmp(rules->groups[i].text, match) == 0)
            return i;
    const char *text = txfi_strings_copy(&rules->strings, &rules->desc->allocator, match);
    if (!text || !txfi_table_add(&rules->by_name, &rules->desc->allocator, hash, rules->group_count))
        return TXF_NONE;
    rules->groups[rules->group_count].text = text;
    return rules->group_count++;
}

// A glob is looked up as a name too, since files are called "tile[1].png".
static bool index_globs(txfi_rules *rules)
{
    const txf_allocator *allocator = &rules->desc->allocator;
    const char **texts = txfi_allocate(allocator, rules->group_count + 1, sizeof *texts);
    for (uint32_t i = 0; texts && i < rules->group_count; i++)
        texts[i] = strpbrk(rules->groups[i].text, "*?[") ? rules->groups[i].text : NULL;
    bool indexed = texts && txfi_globs_init(&rules->globs, allocator, texts, rules->group_count);
    txfi_release(allocator, texts);
    return indexed;
}

txf_result txfi_rules_init(txfi_rules *rules, const txf_bake_desc *desc)
{
    *rules = (txfi_rules){.desc = desc};
    if (desc->rule_count >= TXF_NONE)
        return TXF_ERROR_LIMIT;
    rules->groups = txfi_allocate_zeroed(&desc->allocator, desc->rule_count + 1, sizeof *rules->groups);
    rules->group_of = txfi_allocate(&desc->allocator, desc->rule_count + 1, sizeof *rules->group_of);
    if (!rules->groups || !rules->group_of)
        return TXF_ERROR_MEMORY;
    for (size_t i = 0; i < desc->rule_count; i++) {
        if (!is_valid(&desc->rules[i]))
            return TXF_ERROR_ARGUMENT;
        folding room;
        rules->group_of[i] = group_for(rules, fold(desc->rules[i].match, room));
        if (rules->group_of[i] == TXF_NONE)
            return TXF_ERROR_MEMORY;
        add_verdict(&rules->groups[rules->group_of[i]].said, &(verdict){.rule = desc->rules[i]}, i + 1);
    }
    return index_globs(rules) ? TXF_OK : TXF_ERROR_MEMORY;
}

void txfi_rules_finish(txfi_rules *rules)
{
    if (!rules->desc)
        return;
    const txf_allocator *allocator = &rules->desc->allocator;
    txfi_release(allocator, rules->groups);
    txfi_release(allocator, rules->group_of);
    txfi_table_free(&rules->by_name, allocator);
    txfi_globs_finish(&rules->globs, allocator);
    txfi_strings_free(&rules->strings, allocator);
}

bool txfi_name_is_taken(txf_words include, txf_words exclude, const char *name)
{
    return txfi_spec_takes_name(&(txfi_spec){.desc = {.include = include, .exclude = exclude}}, name);
}

typedef struct search {
    const txfi_rules *rules;
    const char *name;
    uint64_t start; // Each round's rules come after all those of the last.
    verdict sum;
} search;

static void take_group(search *self, uint32_t number)
{
    rule_group *group = &self->rules->groups[number];
    atomic_store_explicit(&group->used, true, memory_order_relaxed);
    add_verdict(&self->sum, &group->said, self->start);
}

static void try_glob(void *user, uint32_t number)
{
    search *self = user;
    if (txfi_name_is_taken((txf_words){&self->rules->groups[number].text, 1}, (txf_words){0}, self->name))
        take_group(self, number);
}

static void take_named(search *self, const char *start, const char *end)
{
    size_t length = (size_t)(end - start);
    uint32_t hash = (uint32_t)XXH3_64bits(start, length);
    self->start += self->rules->desc->rule_count;
    for (uint32_t cursor = 0, i; (i = txfi_table_next(&self->rules->by_name, hash, &cursor)) != TXF_NONE;) {
        const char *text = self->rules->groups[i].text;
        if (strncmp(text, start, length) == 0 && (!text[length] || strcmp(text + length, "/") == 0))
            take_group(self, i);
    }
}

static txf_bake_rule sum_of_rules(const txfi_rules *rules, const char *name)
{
    search self = {.rules = rules, .name = name};
    txfi_globs_visit(&rules->globs, name, try_glob, &self);
    // From the outermost folder to the file: each part alone, and then with all that is before it.
    for (const char *part = name; *part && rules->group_count > 0;) {
        const char *end = part + strcspn(part, "/");
        take_named(&self, part, end);
        take_named(&self, name, end);
        part = end + (*end == '/');
    }
    return self.sum.rule;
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
        if (!atomic_load(&rules->groups[rules->group_of[i]].used))
            txfi_log(&rules->desc->log, TXF_MESSAGE_SCAN, "%s%s\"%s\" matches no image's name",
                     rule->origin ? rule->origin : "", rule->origin ? ": " : "", rule->match);
    }
}
