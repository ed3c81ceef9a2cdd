/* From a messy table to live decisions. It trains on loans with ids, categories and missing cells.
 * Then it does what each of a server's threads would: scores an application that it holds by field
 * names, decides, and says why, all with no allocation.
 *
 *     score_records MODEL      the model is saved there, and loaded again
 */
#include <math.h>
#include <miniml.h>
#include <stdio.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* ---- Training, done beforehand ---- */

enum { LOANS = 2000 };

static unsigned draw(uint32_t *state, unsigned limit) {
    *state = *state * 1664525 + 1013904223;
    return (unsigned)(*state >> 16) % limit;
}

/* Made-up loans, as the text of a CSV file. The risk grows with the amount over the income, and is
 * higher for those who rent. The branch makes no difference. */
static size_t make_table(char *text, size_t room) {
    static const char *const homes[] = {"owner", "rent", "parents"};
    static const char *const branches[] = {"north", "south", "east", "west"};
    uint32_t state = 1;
    size_t size = (size_t)snprintf(text, room, "loan_id,branch,home,income,amount,defaulted\n");
    for (unsigned i = 0; i < LOANS; i++) {
        const unsigned branch = draw(&state, 4), home = draw(&state, 3);
        const unsigned income = 25 + draw(&state, 60), amount = 5 + draw(&state, 45);
        const double risk = 1 / (1 + exp(6 - 4.0 * amount / income - (home == 1 ? 2 : 0)));
        char known_income[16] = "NA";
        if (i % 11)
            snprintf(known_income, sizeof known_income, "%u", income);
        size += (size_t)snprintf(text + size, room - size, "%u,%s,%s,%s,%u,%s\n", 1001 + i,
                                 branches[branch], homes[home], known_income, amount,
                                 draw(&state, 1000) < 1000 * risk ? "yes" : "no");
    }
    return size;
}

static int report(const miniml_model *model, const miniml_contents *file,
                  const miniml_dataset *test, miniml_error *error) {
    for (size_t i = 0; i < file->account_count; i++)
        printf("%s: %s\n", file->accounts[i].name, file->accounts[i].use);

    miniml_scores scores;
    miniml_explainer *explainer = NULL;
    const miniml_explanation *ranking = NULL;
    int failed = miniml_model_score(model, test, &scores, error) ||
                 miniml_explainer_create(&explainer, model, error) ||
                 miniml_explain_dataset(explainer, test, NULL, &ranking, error);
    if (!failed) {
        printf("On held-out loans: AUC %.2f, and F1 %.2f at a threshold of %.2f.\n", scores.roc_auc,
               scores.f1, miniml_model_summary(model)->threshold);
        printf("Columns, most important first:");
        for (size_t i = 0; i < ranking->count; i++)
            printf(" %s", ranking->shares[i].name);
        printf("\n");
    }
    miniml_explainer_free(explainer);
    return failed;
}

static int train(const char *path, miniml_error *error) {
    static char table[64 * LOANS];
    const size_t size = make_table(table, sizeof table);
    miniml_options options;
    miniml_options_init(&options, MINIML_PRESET_CLASSIFIER);
    options.target = "defaulted";
    options.threshold = MINIML_BEST_F1; /* few loans go bad, so 0.5 would miss many */

    miniml_dataset *loans = NULL, *training = NULL, *test = NULL;
    miniml_model *model = NULL;
    int failed = miniml_dataset_read_memory(&loans, table, size, NULL, &options, error) ||
                 miniml_dataset_split(&training, &test, loans, 0.2, 1, error) ||
                 miniml_model_create(&model, &options, error) ||
                 miniml_model_fit(model, training, NULL, error) ||
                 report(model, miniml_dataset_contents(loans), test, error) ||
                 miniml_model_save(model, path, error);
    miniml_model_free(model);
    miniml_dataset_free(test);
    miniml_dataset_free(training);
    miniml_dataset_free(loans);
    return failed;
}

/* ---- Serving ---- */

/* What each thread owns. All threads share the model, with no lock. */
typedef struct worker {
    miniml_record *record;
    miniml_explainer *explainer;
} worker;

static int answer(const worker *own, const char *who, const miniml_field *fields, size_t count,
                  miniml_error *error) {
    float probabilities[2], decision; /* the classes are "no" and "yes" */
    const miniml_explanation *why = NULL;
    if (miniml_record_set(own->record, fields, count, error) ||
        miniml_record_run(own->record, MINIML_OUTPUT_ANSWER, probabilities, error) ||
        miniml_record_run(own->record, MINIML_OUTPUT_CLASS, &decision, error) ||
        miniml_explain_record(own->explainer, own->record, MINIML_AUTO, &why, error))
        return 1;

    printf("\n%s: %s. The risk is %.2f, where a typical loan's is %.2f.\n", who,
           decision > 0 ? "refer" : "approve", (double)probabilities[1], (double)why->typical);
    for (size_t i = 0; i < why->count && i < 3; i++)
        printf("  %+.2f %s\n", why->shares[i].value, why->shares[i].name);
    for (size_t i = 0; miniml_record_unseen(own->record, i); i++)
        printf("  Training never saw this %s.\n", miniml_record_unseen(own->record, i));
    return 0;
}

/* The body of a thread. A field is text or a number, in any order. One left out is missing. */
static int serve(const miniml_model *model, miniml_error *error) {
    const miniml_field ada[] = {
        {"home", "owner", 0}, {"income", NULL, 70}, {"amount", NULL, 15}, {"branch", "east", 0}};
    const miniml_field ben[] = {{"amount", "47", 0}, {"home", "rent", 0}, {"branch", "online", 0}};
    worker own = {NULL, NULL};
    int failed = miniml_record_create(&own.record, model, error) ||
                 miniml_explainer_create(&own.explainer, model, error) ||
                 answer(&own, "Ada", ada, COUNT(ada), error) ||
                 answer(&own, "Ben", ben, COUNT(ben), error);
    miniml_explainer_free(own.explainer);
    miniml_record_free(own.record);
    return failed;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: score_records MODEL\n");
        return 1;
    }
    miniml_model *model = NULL;
    miniml_error error;
    int failed = train(argv[1], &error) || miniml_model_load(&model, argv[1], NULL, &error) ||
                 serve(model, &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    miniml_model_free(model);
    return failed;
}
