/* Any bytes give features inside the text, and counts that are those of the features. */
#include "data/words.h"

#include <stdlib.h>

enum { BUCKETS = 1500 };

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static uint32_t tally[2 * BUCKETS], indexes[BUCKETS];
    static float counts[BUCKETS];
    const miniml_text text = {(const char *)bytes, size};
    size_t wanted[BUCKETS] = {0}, total = 0;
    miniml_words words = miniml_words_of(text);
    miniml_feature features[2];
    for (size_t found; (found = miniml_words_next(&words, features)) > 0; total += found) {
        for (size_t i = 0; i < found; i++) {
            const miniml_text own = features[i].text;
            if (!own.length || own.at < text.at || own.at + own.length > text.at + size)
                abort();
            wanted[miniml_feature_bucket(features[i].hash, BUCKETS)]++;
        }
    }
    if (total > MINIML_FEATURES_A_BYTE * size)
        abort();
    const size_t count = miniml_words_count(text, BUCKETS, tally, 0, indexes, counts);
    for (size_t i = 0; i < count; i++) {
        if ((i && indexes[i] <= indexes[i - 1]) || counts[i] != (float)wanted[indexes[i]])
            abort();
        total -= wanted[indexes[i]];
    }
    if (total)
        abort();
    return 0;
}
