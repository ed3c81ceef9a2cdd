#include "data/words.h"

#define FNV_START UINT32_C(2166136261)
#define FNV_PRIME UINT32_C(16777619)
#define PAIR_FACTOR UINT32_C(0x85ebca6b)
#define LONGEST_WORD 20 /* characters */
#define PIECE 4         /* bytes */

size_t miniml_words_buckets(size_t bytes, bool reconstructs) {
    const size_t most = (size_t)1 << (reconstructs ? 12 : 18);
    size_t buckets = (size_t)1 << 12;
    while (buckets < most && buckets < bytes)
        buckets *= 2;
    return buckets;
}

/* ---- The tokeniser -----------------------------------------------------------------------------
 */

typedef enum character { LETTER, SPACE, SIGN /* a word by itself */ } character;

static inline bool is_alphanumeric(unsigned byte) {
    return ((byte | 0x20) - 'a' < 26) | (byte - '0' < 10);
}

/* What starts at a byte that is not alphanumeric, and how many bytes it takes. */
static inline character classify(const unsigned char *at, const unsigned char *end,
                                 size_t *length) {
    const size_t left = (size_t)(end - at), needed = at[0] < 0xe0 ? 2 : at[0] < 0xf0 ? 3 : 4;
    *length = 1;
    if (at[0] < 0x80)
        return at[0] == '!' || at[0] == '?' || at[0] == '$' ? SIGN : SPACE;
    if (at[0] < 0xc2 || left < needed)
        return LETTER;
    for (size_t i = 1; i < needed; i++)
        if (at[i] >> 6 != 2)
            return LETTER;
    *length = needed;
    const unsigned lead = (unsigned)at[0] << 8 | at[1];
    if (lead == 0xc2a0 || lead == 0xe280) /* the no-break space; dashes and curly quotes */
        return SPACE;
    /* Thai and Lao; and from U+2040 on: symbols, Chinese, Japanese, Korean and emoji. */
    return (lead >= 0xe0b8 && lead <= 0xe0bb) || lead > 0xe280 ? SIGN : LETTER;
}

static inline uint32_t hash_bytes(uint32_t hash, const unsigned char *at, size_t length) {
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ miniml_lower((char)at[i])) * FNV_PRIME;
    return hash;
}

static inline miniml_feature feature_at(uint32_t hash, const void *at, const unsigned char *end) {
    return (miniml_feature){hash, {at, (size_t)(end - (const unsigned char *)at)}};
}

static inline size_t next_piece(miniml_words *words, miniml_feature *feature) {
    const unsigned char *at = words->at++;
    *feature = feature_at(hash_bytes(FNV_START, at, PIECE), at, at + PIECE);
    if (at + PIECE == words->pieces_end) {
        words->at = words->pieces_end;
        words->pieces_end = NULL;
    }
    return 1;
}

static inline size_t next_features(miniml_words *words, miniml_feature features[2]) {
    if (words->pieces_end)
        return next_piece(words, features);
    const unsigned char *at = words->at, *end = words->end;
    size_t length = 0, characters = 0;
    character first = LETTER;
    while (at < end && !is_alphanumeric(*at) && (first = classify(at, end, &length)) == SPACE)
        at += length;
    words->at = at;
    if (at == end)
        return 0;

    uint32_t hash = FNV_START;
    for (; at < end; characters++) {
        if (is_alphanumeric(*at)) {
            hash = (hash ^ (*at++ | 0x20U)) * FNV_PRIME; /* digits have that bit already */
        } else if (first == SIGN || classify(at, end, &length) == LETTER) {
            hash = hash_bytes(hash, at, length);
            at += length;
            if (first == SIGN)
                break;
        } else {
            break;
        }
    }
    const miniml_feature last = words->last;
    if (characters > LONGEST_WORD) {
        words->last.text.length = 0;
        words->pieces_end = at;
        return next_piece(words, features);
    }
    words->last = features[0] = feature_at(hash, words->at, at);
    words->at = at;
    if (!last.text.length)
        return 1;
    features[1] = feature_at(last.hash * PAIR_FACTOR + hash, last.text.at, at);
    return 2;
}

size_t miniml_words_next(miniml_words *words, miniml_feature features[2]) {
    return next_features(words, features);
}

/* ---- Counting ----------------------------------------------------------------------------------
 *
 * A tally has a count for each bucket, then a bit for each count that is not 0, then a bit for each
 * word of those bits that is not 0. So the filled buckets come out in order, with no sort and
 * hardly a look at the others. */

size_t miniml_tally_length(size_t buckets) {
    return buckets + miniml_groups(buckets, 32) + miniml_groups(buckets, 1024);
}

/* Clears the lowest bit that is set, and returns its place. */
static inline size_t take_bit(uint32_t *bits) {
    static const unsigned char places[32] = {0,  1,  28, 2,  29, 14, 24, 3,  30, 22, 20,
                                             15, 25, 17, 4,  8,  31, 27, 13, 23, 21, 19,
                                             16, 7,  26, 12, 18, 6,  11, 5,  10, 9};
    const uint32_t lowest = *bits & (0 - *bits);
    *bits ^= lowest;
    return places[(uint32_t)(lowest * UINT32_C(0x077cb531)) >> 27]; /* a de Bruijn sequence */
}

size_t miniml_words_count(miniml_text text, size_t buckets, uint32_t *tally, size_t first,
                          uint32_t *indexes, float *counts) {
    uint32_t *filled = tally + buckets, *groups = filled + miniml_groups(buckets, 32);
    miniml_words words = miniml_words_of(text);
    miniml_feature features[2];
    for (size_t found; (found = next_features(&words, features)) > 0;) {
        for (size_t i = 0; i < found; i++) {
            const uint32_t bucket = miniml_feature_bucket(features[i].hash, buckets);
            tally[bucket]++;
            filled[bucket / 32] |= UINT32_C(1) << bucket % 32;
            groups[bucket / 1024] |= UINT32_C(1) << bucket / 32 % 32;
        }
    }
    size_t count = 0;
    for (size_t group = 0; group < miniml_groups(buckets, 1024); group++) {
        while (groups[group]) {
            const size_t word = group * 32 + take_bit(&groups[group]);
            while (filled[word]) {
                const size_t bucket = word * 32 + take_bit(&filled[word]);
                indexes[count] = (uint32_t)(first + bucket);
                counts[count++] = (float)tally[bucket];
                tally[bucket] = 0;
            }
        }
    }
    return count;
}
