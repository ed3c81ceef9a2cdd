/* Data files as test cases: a file's text and options, and what reading it must give. */
#ifndef MINIML_TESTS_DATASETS_H
#define MINIML_TESTS_DATASETS_H

#include "support/support.h"

typedef struct read_case {
    const char *text;
    const char *settings; /* as for options_from */
    const char *expected; /* as from describe_dataset, or "!" and part of the message */
    const char *later;    /* if set, it is read like `text`, and `expected` is about it */
} read_case;

/* From settings such as "regressor&target=y,z&id=1", in which the first may name a preset. Its text
 * fields last until the test ends. */
miniml_options options_from(const char *settings);

/* The rows, as in "id:1,2>label|id:3,4>label", and then any counts that are not 0, as in
 * " missing=1". It lasts until the next call. */
const char *describe_dataset(const miniml_dataset *dataset);

/* Reads `path`, and then `later` like it unless that is NULL, and checks the outcome. Then reads
 * again with each allocation failing in turn. */
void check_read(const char *path, const char *later, const char *settings, const char *expected);
void check_read_case(const read_case *test);

#endif
