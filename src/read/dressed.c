/* Columns of numbers that have a unit or thousands separators. The schema keeps each one's dress,
 * so that later files and records may wear it too. */
#include "read/inputs.h"

#include "text/spelling.h"

/* A later file cannot bring a unit that might change what the training numbers meant. */
static bool may_wear(const miniml_dress *dress, bool later) {
    return !later || miniml_is_light_dress(dress);
}

/* That of the first text that has one. */
static miniml_dress first_dress(const miniml_reading *reading, const miniml_names *texts) {
    miniml_dress dress;
    float value;
    for (size_t i = 0; i < texts->count; i++)
        if (miniml_spells_dressed(miniml_names_get(texts, i), reading->point, &dress, &value) &&
            may_wear(&dress, reading->first_inputs > 0))
            return dress;
    return (miniml_dress){0};
}

/* Whether all but a few strays wear the dress. Two texts lose nothing as categories. */
static bool suits_column(const miniml_reading *reading, size_t index, const miniml_dress *dress) {
    const bool light = miniml_is_light_dress(dress),
               named = reading->schema->columns[index].lenient;
    const miniml_names *texts = &reading->held[index].texts;
    size_t fit = 0, strays = 0, different = 0;
    float value;
    for (size_t i = 0; i < texts->count && different <= 2; i++)
        different += !miniml_spells_no_number(miniml_names_get(texts, i));
    for (size_t row = 0; row < reading->cells.rows && strays * 2 <= reading->cells.rows; row++) {
        const size_t text = miniml_held_text(reading, row, index);
        if (text == MINIML_NOWHERE)
            ++*(light ? &fit : &strays);
        else if (miniml_undress(miniml_names_get(texts, text), reading->point, dress, &value))
            fit++;
        else
            strays += !miniml_spells_no_number(miniml_names_get(texts, text));
    }
    return named ? light || fit > strays : fit > 9 * strays && (light || different > 2);
}

static void undress_column(miniml_reading *reading, size_t index) {
    miniml_dress *dress = &reading->schema->columns[index].dress;
    const miniml_names *texts = &reading->held[index].texts;
    if (!dress->point) {
        const miniml_dress first = first_dress(reading, texts);
        if (!first.point || (!reading->first_inputs && !suits_column(reading, index, &first)))
            return;
        *dress = first;
    }
    for (size_t row = 0; row < reading->cells.rows; row++) {
        const size_t text = miniml_held_text(reading, row, index);
        float value;
        if (text != MINIML_NOWHERE &&
            miniml_undress(miniml_names_get(texts, text), reading->point, dress, &value))
            *miniml_held_cell(reading, row, index) = value;
    }
}

void miniml_undress_inputs(miniml_reading *reading) {
    for (size_t i = 0; reading->has_texts && i < reading->schema->column_count; i++)
        if (reading->schema->columns[i].role == MINIML_ROLE_NUMBER && reading->held[i].texts.count)
            undress_column(reading, i);
}

bool miniml_read_target(miniml_reading *reading, size_t column, miniml_text text, float *value) {
    miniml_dress *dress = &reading->schema->columns[column].dress, own;
    bool *plain = &reading->held[column].has_plain;
    const bool later = reading->first_inputs && !reading->new_target;
    if (miniml_spells_number(text, reading->point, value)) {
        *plain = true;
        return later || miniml_is_light_dress(dress);
    }
    if (!dress->point && miniml_spells_dressed(text, reading->point, &own, value) &&
        may_wear(&own, later || *plain))
        *dress = own;
    return miniml_undress(text, reading->point, dress, value);
}
