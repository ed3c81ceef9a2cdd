/* The words behind a text column's share. A model knows only their hashes, so the text is read
 * again: once to total each word's input, and once to spell those with the largest totals. */
#include "models/explain.h"

#include "data/words.h"

typedef struct search {
    miniml_explainer *explainer;
    const miniml_row *row;
    miniml_share largest[MINIML_RANKED + 1]; /* whose `column` is an input */
    size_t largest_count;
    miniml_share found[MINIML_WORD_ROOM];
    uint32_t hashes[MINIML_WORD_ROOM];
    size_t found_count;
} search;

static size_t input_of(const miniml_column *column, const miniml_feature *feature) {
    return column->input + miniml_feature_bucket(feature->hash, column->width);
}

/* Each use of an input gets an equal part of its share. */
static float share_of_use(const search *s, size_t input) {
    return s->explainer->parts[input] / miniml_row_cell(s->row, input);
}

/* A pair's share goes half to each of its words. */
static void total_words(const search *s, const miniml_column *column, miniml_text text) {
    miniml_word_total *totals = s->explainer->word_totals;
    miniml_words words = miniml_words_of(text);
    miniml_feature features[2];
    for (size_t count, last = 0; (count = miniml_words_next(&words, features)) > 0;) {
        const size_t input = input_of(column, &features[0]);
        const float half = count == 2 ? share_of_use(s, input_of(column, &features[1])) / 2 : 0;
        totals[last].share += half;
        totals[input].share += half + share_of_use(s, input);
        totals[input].uses++;
        last = input;
    }
}

/* Keeps the share of one use of each. */
static void find_largest(search *s) {
    const miniml_word_total *totals = s->explainer->word_totals;
    for (size_t i = 0; i < s->row->count; i++) {
        const size_t input = miniml_row_column(s->row, i);
        if (totals[input].uses == 0)
            continue;
        s->largest[s->largest_count] = (miniml_share){input, NULL, (double)totals[input].share};
        miniml_shares_lead(s->largest, s->largest_count, s->largest_count + 1);
        s->largest_count = miniml_min(s->largest_count + 1, MINIML_RANKED);
    }
    for (size_t i = 0; i < s->largest_count; i++)
        s->largest[i].value /= totals[s->largest[i].column].uses;
}

/* A long one is cut between characters. */
static const char *spell(char room[MINIML_WORD_SIZE], miniml_text text) {
    size_t length = miniml_min(text.length, MINIML_WORD_SIZE - 1);
    while (length > 0 && length < text.length && (text.at[length] & 0xC0) == 0x80)
        length--;
    memcpy(room, text.at, length);
    room[length] = '\0';
    return room;
}

static void count_use(search *s, size_t column, size_t input, const miniml_feature *word) {
    size_t i = 0, j = 0;
    s->explainer->word_totals[input] = (miniml_word_total){0, 0};
    while (i < s->largest_count && s->largest[i].column != input)
        i++;
    if (i == s->largest_count)
        return;
    while (j < s->found_count && (s->hashes[j] != word->hash || s->found[j].column != column))
        j++;
    if (j == MINIML_WORD_ROOM)
        return;
    if (j == s->found_count) {
        s->hashes[s->found_count++] = word->hash;
        s->found[j] = (miniml_share){column, spell(s->explainer->spellings[j], word->text), 0};
    }
    s->found[j].value += s->largest[i].value;
}

void miniml_explainer_name_words(miniml_explainer *e, const miniml_row *row) {
    const miniml_column *columns = e->model->schema->columns;
    search s = {.explainer = e, .row = row};
    for (size_t t = 0; t < e->text_count; t++)
        total_words(&s, &columns[e->text_columns[t]], e->texts[t]);
    find_largest(&s);
    for (size_t t = 0; t < e->text_count; t++) {
        const size_t place = e->text_columns[t];
        miniml_words words = miniml_words_of(e->texts[t]);
        miniml_feature features[2];
        while (miniml_words_next(&words, features) > 0)
            count_use(&s, place, input_of(&columns[place], features), features);
    }
    miniml_shares_lead(s.found, 0, s.found_count);
    e->why.word_count = miniml_min(s.found_count, MINIML_RANKED);
    memcpy(e->words, s.found, e->why.word_count * sizeof *e->words);
}
