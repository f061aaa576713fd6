// What the scheduler needs of a budget: to fit whole steps, whose sources may or may not ask for permits.
#ifndef TXFI_SCHEDULE_BUDGET_H
#define TXFI_SCHEDULE_BUDGET_H

#include <texflow/budget.h>

// The time that a step spends outside permits is learnt under `key`, which is any address that is not a kind's.
bool txfi_budget_step_fits(txf_budget *budget, const void *key, uint64_t left_ns);
// With `forced`, the step's first request is granted however late it is.
void txfi_budget_step_begin(txf_budget *budget, bool forced);
// False if the step asked for time and got none.
bool txfi_budget_step_end(txf_budget *budget, const void *key);

#endif
