/* Trains on a table with ids, categories and missing cells, and then scores records by their
 * fields' names, as a server would.
 *
 *     score_records MODEL      the model is saved there, and loaded again */
#include <miniml.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define LOANS 600
#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Made-up loans, as the text of a CSV file. Large ones go bad, the sooner for those who rent. */
static size_t make_table(char *text, size_t room) {
    static const char *const homes[] = {"owner", "rent", "parents"};
    size_t size = (size_t)snprintf(text, room, "loan_id,home,income,amount,status\n");
    for (unsigned i = 0; i < LOANS; i++) {
        const unsigned home = i % 3, income = 20 + i * 37 % 61, amount = 5 + i * 53 % 47;
        char known_income[16] = "NA";
        if (i % 11)
            snprintf(known_income, sizeof known_income, "%u", income);
        size += (size_t)snprintf(text + size, room - size, "%u,%s,%s,%u,%s\n", 1001 + i,
                                 homes[home], known_income, amount,
                                 amount * (home == 1 ? 3 : 1) > income ? "bad" : "good");
    }
    return size;
}

static miniml_status train(const char *path, miniml_error *error) {
    static char table[64 * LOANS];
    const size_t size = make_table(table, sizeof table);
    miniml_dataset *all = NULL, *training = NULL, *test = NULL;
    miniml_model *model = NULL;
    miniml_scores scores;

    miniml_status status = miniml_dataset_read_memory(&all, table, size, NULL, NULL, error);
    if (!status)
        status = miniml_dataset_split(&training, &test, all, 0.2, 1, error);
    if (!status)
        status = miniml_model_create(&model, NULL, error);
    if (!status)
        status = miniml_model_fit(model, training, NULL, error);
    if (!status)
        status = miniml_model_score(model, test, &scores, error);
    if (!status)
        status = miniml_model_save(model, path, error);
    if (!status) {
        const miniml_contents *contents = miniml_dataset_contents(all);
        for (size_t i = 0; i < contents->account_count; i++)
            printf("%s: %s\n", contents->accounts[i].name, contents->accounts[i].use);
        printf("Test accuracy %.0f%%\n", 100 * scores.accuracy);
    }
    miniml_model_free(model);
    miniml_dataset_free(test);
    miniml_dataset_free(training);
    miniml_dataset_free(all);
    return status;
}

/* One request. Nothing here allocates. */
static miniml_status answer(miniml_record *record, const char *home, double income, double amount,
                            miniml_error *error) {
    const miniml_field fields[] = {
        {"home", home, 0}, {"income", NULL, income}, {"amount", NULL, amount}};
    float probabilities[2]; /* of "bad" and "good": labels are in the order of their text */
    miniml_status status = miniml_record_set(record, fields, COUNT(fields), error);
    if (!status)
        status = miniml_record_run(record, MINIML_OUTPUT_ANSWER, probabilities, error);
    if (status)
        return status;
    printf("%s, amount %g: risk %.2f", home, amount, (double)probabilities[0]);
    for (size_t i = 0; miniml_record_unseen(record, i); i++)
        printf(" (training saw no such %s)", miniml_record_unseen(record, i));
    printf("\n");
    return MINIML_OK;
}

/* What each of a server's threads does: they share the model, and each has its own record. */
static miniml_status serve(const miniml_model *model, miniml_error *error) {
    miniml_record *record;
    miniml_status status = miniml_record_create(&record, model, error);
    if (!status)
        status = answer(record, "owner", 60, 30, error);
    if (!status)
        status = answer(record, "rent", 60, 30, error);
    if (!status)
        status = answer(record, "boat", NAN, 10, error); /* the income is not known */
    miniml_record_free(record);
    return status;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: score_records MODEL\n");
        return EXIT_FAILURE;
    }
    miniml_error error;
    miniml_model *model = NULL;
    miniml_status status = train(argv[1], &error);
    if (!status)
        status = miniml_model_load(&model, argv[1], NULL, &error);
    if (!status)
        status = serve(model, &error);
    miniml_model_free(model);
    if (status)
        fprintf(stderr, "score_records: %s\n", error.message);
    return status ? EXIT_FAILURE : EXIT_SUCCESS;
}
