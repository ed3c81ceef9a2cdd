/* Progress on standard error: a bar on a terminal, and otherwise a line now and then. */
#include "cli/cli.h"

#define BAR_WIDTH 16
#define TEXT_SIZE 256

/* Seconds. Plain lines come as far apart as the fit is old, so that a long fit logs few. */
#define BAR_INTERVAL 0.1
#define FIRST_LINE 1.0
#define LONGEST_SILENCE 60.0

void meter_start(meter *shown, size_t fold_count) {
    double now = seconds_now();
    size_t columns = terminal_columns(stderr);
    *shown = (meter){.fold = fold_count ? 1 : 0,
                     .fold_count = fold_count,
                     .start = now,
                     .last_call = now,
                     .next_draw = now + (columns ? BAR_INTERVAL : FIRST_LINE),
                     .columns = columns};
}

void meter_clear(meter *shown) {
    if (shown->drawn)
        fprintf(stderr, "\r%*s\r", (int)shown->drawn, "");
    shown->drawn = 0;
}

/* Notices a new stage, and a new fold by the position going back. */
static void follow(meter *shown, const miniml_progress *progress, double now) {
    double position = (double)progress->stage + progress->fraction;
    bool new_fold = position < shown->position && shown->fold < shown->fold_count;
    if (new_fold)
        shown->fold++;
    if (new_fold || progress->stage != shown->stage || shown->position == 0)
        shown->stage_start = shown->last_call;
    shown->stage = progress->stage;
    shown->position = position;
    shown->last_call = now;
}

/* Such as "fold 1/5  stage 2/4  epoch 3/30  loss 0.52  0:12 left  validation 0.61". What matters
 * least comes last, since a narrow terminal cuts it off. */
static void describe(char text[TEXT_SIZE], const meter *shown, const miniml_progress *progress) {
    char fold[64] = "";
    char stage[64] = "";
    char left[48] = "";
    char validation[32] = "";
    if (shown->fold_count)
        snprintf(fold, sizeof fold, "fold %zu/%zu  ", shown->fold, shown->fold_count);
    if (progress->stage_count > 1)
        snprintf(stage, sizeof stage, "stage %zu/%zu  ", progress->stage + 1,
                 progress->stage_count);
    if (progress->fraction > 0) {
        double spent = shown->last_call - shown->stage_start;
        double seconds = ceil(spent * (1 - progress->fraction) / progress->fraction);
        snprintf(left, sizeof left, "  %.0f:%02.0f left", floor(seconds / 60), fmod(seconds, 60));
    }
    if (applies(progress->validation_loss))
        snprintf(validation, sizeof validation, "  validation %#.4g", progress->validation_loss);
    if (progress->epoch_count == 0)
        snprintf(text, TEXT_SIZE, "finding the principal components");
    else
        snprintf(text, TEXT_SIZE, "%s%sepoch %zu/%zu  loss %#.4g%s%s", fold, stage,
                 progress->epoch + !progress->epoch_ended, progress->epoch_count, progress->loss,
                 left, validation);
}

static void draw_bar(meter *shown, double fraction, const char *text) {
    char line[BAR_WIDTH + TEXT_SIZE + 3] = "[";
    for (size_t i = 0; i < BAR_WIDTH; i++)
        line[1 + i] = (double)i + 0.5 < fraction * BAR_WIDTH ? '#' : '.';
    snprintf(line + 1 + BAR_WIDTH, sizeof line - 1 - BAR_WIDTH, "] %s", text);

    /* A line that wrapped could not be drawn over. */
    size_t columns = terminal_columns(stderr);
    shown->drawn = columns > 1 ? columns - 1 : 1;
    fprintf(stderr, "\r%-*.*s\r", (int)shown->drawn, (int)shown->drawn, line);
}

int meter_update(void *context, const miniml_progress *progress) {
    meter *shown = context;
    double now = seconds_now();
    if (progress->epoch_count > 0)
        follow(shown, progress, now);
    else
        shown->last_call = now; /* a PCA's time says nothing of the epochs' */
    if (now >= shown->next_draw) {
        char text[TEXT_SIZE];
        describe(text, shown, progress);
        if (shown->columns)
            draw_bar(shown, progress->fraction, text);
        else
            say(stderr, "%s", text);
        fflush(stderr);
        shown->next_draw =
            now + (shown->columns ? BAR_INTERVAL : fmin(now - shown->start, LONGEST_SILENCE));
    }
    return interrupted();
}
