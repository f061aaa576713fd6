// Sorting the pictures. Ties go by name, and pictures of which nothing is known come last, in either direction.
#ifndef ORDER_H
#define ORDER_H

#include "layout/pictures.h"

// In the order of --sort's choices.
typedef enum sort_key { SORT_NAME, SORT_DATE, SORT_SIZE, SORT_COLOUR, SORT_KEYS } sort_key;

// Width over height is kept in 16 bits, and within these bounds. A longer picture lies inside its cell.
enum { ASPECT_ONE = 4096, ASPECT_LEAST = ASPECT_ONE / 8, ASPECT_MOST = ASPECT_ONE * 8 };

// Fills `order` with every place, and `aspects`, unless it is NULL, by place. False if memory runs out.
bool order_pictures(const pictures *all, sort_key key, bool reverse, uint32_t *order, uint16_t *aspects);

// Sorts stably by the bits from `lowest` up. `spare` has as much room. Returns whichever of the two has the result.
uint64_t *order_numbers(uint64_t *numbers, uint64_t *spare, size_t count, uint32_t lowest);

#endif
