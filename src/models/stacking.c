/* How far a stacked encoder moves. A few labels can spoil a good one, and a poor one must be
 * retrained, so trials on held-out rows decide. */
#include "models/fit.h"

#define TRIAL_FOLDS 5
#define JUDGING_ROWS 200  /* folds are run until they have held out so many, */
#define MOST_RUNS 3       /* or until there are so many */
#define CLEARLY_WORSE 1.1 /* a loss past which no higher rate is tried */

/* A trial that diverges, or whose rows lack a class, is the worst. */
static miniml_status try_rate(const miniml_fit *fit, double *loss, miniml_error *error) {
    const size_t runs =
        miniml_min(miniml_groups((size_t)JUDGING_ROWS * TRIAL_FOLDS, fit->rows.count), MOST_RUNS);
    miniml_scorer scorer = {0};
    miniml_scores scores;
    miniml_error reason;
    miniml_status status = miniml_fit_try(fit, TRIAL_FOLDS, runs, &scorer, &reason);
    if (!status)
        status = miniml_scorer_finish(&scorer, &scores, &reason);
    miniml_scorer_close(&scorer);
    if (status == MINIML_ERROR_MEMORY || status == MINIML_CANCELLED)
        return MINIML_FAIL(error, status, "%s", reason.message);
    *loss = status ? (double)INFINITY : isnan(scores.log_loss) ? 1 - scores.r2 : scores.log_loss;
    return MINIML_OK;
}

miniml_status miniml_fit_choose_encoder_rate(miniml_fit *fit, miniml_error *error) {
    static const double rates[] = {0.001, MINIML_GENTLE_ENCODER_RATE, 1};
    if (!fit->original->encoder || fit->model->options.freeze_encoder)
        return MINIML_OK;
    double chosen = fit->encoder_rate, best = (double)INFINITY;
    const bool decided = chosen > 0;
    for (size_t i = 0; !decided && i < MINIML_COUNT(rates); i++) {
        double loss = 0;
        fit->encoder_rate = rates[i];
        const miniml_status status = try_rate(fit, &loss, error);
        fit->abandoned = status != MINIML_OK;
        MINIML_TRY(status);
        if (i == 0 || loss < best) {
            best = loss;
            chosen = rates[i];
        } else if (loss > CLEARLY_WORSE * best) {
            break;
        }
    }
    fit->model->summary.encoder_rate = fit->encoder_rate = chosen;
    return MINIML_OK;
}
