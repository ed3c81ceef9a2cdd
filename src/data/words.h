/* Free text as hashed words and pairs of words. docs/columns.md specifies every bit of this. */
#ifndef MINIML_DATA_WORDS_H
#define MINIML_DATA_WORDS_H

#include "text/names.h"

#define MINIML_FEATURES_A_BYTE 2 /* at most: a word of one byte, and its pair */

/* A word, two adjacent words, or a piece of a very long one. */
typedef struct miniml_feature {
    uint32_t hash;
    miniml_text text; /* where it stands */
} miniml_feature;

/* A place in a text. */
typedef struct miniml_words {
    const unsigned char *at, *end;
    const unsigned char *pieces_end; /* of the long word that `at` is in, or NULL */
    miniml_feature last;             /* the word before; its length is 0 if there is none */
} miniml_words;

static inline miniml_words miniml_words_of(miniml_text text) {
    const unsigned char *at = (const unsigned char *)text.at;
    return (miniml_words){.at = at, .end = at + text.length};
}

/* Gives the next word or piece and then its pair, if it has one. Returns how many: 0 at the end. */
size_t miniml_words_next(miniml_words *words, miniml_feature features[2]);

static inline uint32_t miniml_feature_bucket(uint32_t hash, size_t buckets) {
    return (uint32_t)((uint64_t)(uint32_t)(hash * UINT32_C(0x9e3779b1)) * buckets >> 32);
}

/* The buckets for a column with so many bytes of text. A model that `reconstructs` its inputs has a
 * last layer that wide. */
size_t miniml_words_buckets(size_t bytes, bool reconstructs);

/* The length of a tally, which is zeroed before its first use and left so by each. */
size_t miniml_tally_length(size_t buckets);

/* Writes `first` + each bucket that the text fills, ascending, with its count. Returns how many. */
size_t miniml_words_count(miniml_text text, size_t buckets, uint32_t *tally, size_t first,
                          uint32_t *indexes, float *counts);

#endif
