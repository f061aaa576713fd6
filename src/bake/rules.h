// Finding the host's rules for a name, in a time that does not grow with the number of rules.
#ifndef TXFI_RULES_H
#define TXFI_RULES_H

#include "bake/globs.h"
#include "bake/naming.h"
#include "catalog/names.h"

#include <stdatomic.h>

typedef struct txfi_rules {
    const txf_bake_desc *desc;
    struct txfi_rule_group *groups; // One for each text that rules match.
    uint32_t group_count;
    uint32_t *group_of; // For each rule.
    txfi_table by_name; // The groups, by their text without a final slash.
    txfi_globs globs;   // Those that have wildcards.
    txfi_strings strings;
} txfi_rules;

// TXF_ERROR_ARGUMENT if a rule is out of range. Call txfi_rules_finish whatever the result.
txf_result txfi_rules_init(txfi_rules *rules, const txf_bake_desc *desc);
void txfi_rules_finish(txfi_rules *rules);

// From the name, the bake's settings and its rules. Any thread.
txfi_intent txfi_rules_intent(const txfi_rules *rules, const txfi_materials *materials, const char *name);
// Whether it may be a map, and is baked as colour for lack of a rule. Any thread.
bool txfi_rules_leave_doubt(const txfi_rules *rules, const txfi_materials *materials, const char *name);
// Logs the rules that no name has matched.
void txfi_rules_report(const txfi_rules *rules);

// By globs, as a scan has them.
bool txfi_name_is_taken(txf_words include, txf_words exclude, const char *name);

#endif
