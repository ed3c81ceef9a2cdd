#include "text/big.h"

void miniml_big_set(miniml_big *big, uint64_t value) {
    for (big->count = 0; value; value >>= 32)
        big->words[big->count++] = (uint32_t)value;
}

void miniml_big_multiply(miniml_big *big, uint32_t factor, uint32_t addend) {
    uint64_t carry = addend;
    for (size_t i = 0; i < big->count; i++) {
        carry += (uint64_t)big->words[i] * factor;
        big->words[i] = (uint32_t)carry;
        carry >>= 32;
    }
    if (carry) {
        assert(big->count < MINIML_BIG_WORDS);
        big->words[big->count++] = (uint32_t)carry;
    }
}

void miniml_big_scale(miniml_big *big, int twos, int tens) {
    for (; twos > 0; twos -= 31)
        miniml_big_multiply(big, (uint32_t)1 << (twos < 31 ? twos : 31), 0);
    for (; tens >= 9; tens -= 9)
        miniml_big_multiply(big, 1000000000, 0);
    for (; tens > 0; tens--)
        miniml_big_multiply(big, 10, 0);
}

int miniml_big_compare(const miniml_big *a, const miniml_big *b) {
    if (a->count != b->count)
        return a->count < b->count ? -1 : 1;
    for (size_t i = a->count; i-- > 0;)
        if (a->words[i] != b->words[i])
            return a->words[i] < b->words[i] ? -1 : 1;
    return 0;
}

bool miniml_big_take(miniml_big *big, const miniml_big *part) {
    if (miniml_big_compare(big, part) < 0)
        return false;
    uint64_t borrow = 0;
    for (size_t i = 0; i < big->count; i++) {
        const uint64_t word = big->words[i] - borrow - (i < part->count ? part->words[i] : 0);
        big->words[i] = (uint32_t)word;
        borrow = word >> 63;
    }
    while (big->count && !big->words[big->count - 1])
        big->count--;
    return true;
}

int miniml_big_bits(const miniml_big *big) {
    if (!big->count)
        return 0;
    int bits = (int)(big->count - 1) * 32;
    for (uint32_t top = big->words[big->count - 1]; top; top >>= 1)
        bits++;
    return bits;
}
