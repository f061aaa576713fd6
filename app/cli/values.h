// How an option's value is read: each is a command_option's `read`, for a member of the type beside it.
#ifndef VALUES_H
#define VALUES_H

#include "cli/options.h"

typedef bool value_reader(const command_option *option, const char *text, void *member);

value_reader read_flag;                                                      // bool
value_reader read_text, read_filter;                                         // const char *
value_reader read_word, read_glob;                                           // word_list
value_reader read_number, read_threads, read_colour, read_choice, read_sort; // uint32_t
value_reader read_shard;                                                     // uint32_t[2]
value_reader read_fraction, read_bits, read_decibels, read_angle;            // float
value_reader read_real;                                                      // double
value_reader read_size;                                                      // frame_size
value_reader read_region;                                                    // txf_rect
value_reader read_point;                                                     // given_point

#endif
