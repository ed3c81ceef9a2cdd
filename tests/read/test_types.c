/* What becomes of each column at the first try, and how to overrule it. */
#include "support/datasets.h"

#include "data/dataset.h"
#include "text/buffer.h"

static const miniml_allocator standard = {NULL, NULL, NULL};

#define DATED "d,y\n2024-01-01,0\n2024-01-21,1\n"
#define SHOWN "a,r,y\n\"2,428\",46%,\"$1,200.50 \"\n909,5%,($3.00)\n\"1,000,000\",7.5%,$7\n"
#define SLASHED "d,y\n01/02/2024,0\n01/03/2024,1\n"

static const read_case cases[] = {
    /* Ids, and numbers that are codes. */
    {"n,a,y\np,1,0\nq,2,1\nr,3,0\ns,4,1\nt,5,0\n", "", "p:1>0|q:2>1|r:3>0|s:4>1|t:5>0", NULL},
    {"c,y\n007,0\n3+,1\n3+,0\n007,1\n2,0\n", "", "1,0,0>0|0,0,1>1|0,0,1>0|1,0,0>1|0,1,0>0", NULL},
    {"a,y\n1.5,0\nlow,1\n2.5,0\n", "numeric=a", "2>1|4>0 missing=1", "a,y\nhigh,1\n4,0\n"},

    /* Dates. */
    {DATED, "", "0,0,0,1,0,0,0>1|0,0,0,0,0,0,0>0 missing=1", "d,y\n\"Feb 29, 2024\",1\nNA,0\n"},
    {DATED, "", "!\"02/03/2024\" may have the day or the month first", "d,y\n02/03/2024,1\n"},
    {DATED, "", "0,0,0,0,0,1,0>1|0,0,1,0,0,0,0>0", "d,y\n02/03/2024,1\n13/03/2024,0\n"},
    {SLASHED, "", "!: the option \"day_first\" yes", NULL},
    {SLASHED, "day_first=no", "0>0|1>1", NULL},
    {"d,y\n01/13/2024,0\n01/15/2024,1\n", "", "!is not a date like", "d,y\n14/01/2024,0\n"},
    {"d,y\n01/13/2024,0\n01/15/2024,1\n", "", "0>0|2>1", "d,y\n01/02/2020,0\n01/02/2030,1\n"},
    {"t,y\n00:00,0\n06:00,1\n18:00,0\n", "", "1,0>0|0,1>1|0,-1>0", NULL},
    {DATED, "categorical=d", "1,0>0|0,1>1", NULL},

    /* Numbers as spreadsheets show them. */
    {SHOWN, "regressor", "2428,0.46=1200.5|909,0.05=-3|1000000,0.075=7", NULL},
    {SHOWN, "regressor", "1500,0.5=2", "a,r,y\n\"1,500\",0.5,2\n"},
    {SHOWN, "regressor", "!\"5 kg\" is not a number", "a,r,y\n1,5 kg,2\n"},
    {"a;y\n1.200,50 €;0\n-3 €;1\n1 000 €;0\n", "", "1200.5>0|-3>1|1000>0", NULL},
    {"a,y\n1 kg,0\n2 kg,1\n3.5 kg,0\n", "", "1>0|2>1|3.5>0", NULL},
    {"a,y\n\"1,200\",0\n900,1\n", "", "!or to \".\" for thousands", NULL},
    {"a,y\n\"1,200\",0\n900,1\n", "decimal=.", "1200>0|900>1", NULL},
    {"a,y\n$1,0\nask,1\n$3,0\n", "numeric=a", "1>0|2>1|3>0 missing=1", NULL},
    {"a,y\nlow,0\nhigh,1\n", "numeric=a", "!nor is any other cell", NULL},
    {"a,y\n1,0\n2,1\n", "", "!\"5%\" is not a number", "a,y\n5%,0\n"},
    {"a,y\n1,$5\n2,€6\n", "regressor", "!in the unit of those above", NULL},
    {"a,y\n1,5\n2,6k\n", "regressor", "!\"6k\" is not", NULL},

    /* One refusal. */
    {"a,b c,p,z,y\n1,1,$1,0,0\n2.5,2,€2,0,1\nx,?!,$3,0,0\n", "ignore=z",
     "!(\"p\"): \"$1\" is among numbers whose units or separators do not agree; mend the file, or "
     "add: "
     "the "
     "option \"numeric\" a,2 the option \"ignore\" p,z",
     NULL},

    /* Other shapes of file. */
    {"\tp\tq\ng\t1\t2\nh\t3\t4\ny\ta\tb\n", "transpose=yes", "p:1,3>a#0|q:2,4>b#1", NULL},
    {"Mice\np,q,r\ng,1,2,3\nh,4,5,6\ny,a,b,a\n", "transpose=yes", "p:1,4>a#0|q:2,5>b#1|r:3,6>a#0",
     NULL},
    {"y\tm\n0\t\"hi\n1\tbye\"\n0\t\"hi\n", "target=y", "1,0>0|0,1>1|1,0>0", NULL},
    {"a\tm\ty\n1\t\"p\nq\"\t0\n", "", "1,1>0", NULL},
    {"1.5  2\t\"a b\"\n3    4\t\"c\"\n", "", "1.5,2>a b#0|3,4>c#1", NULL},
    {"1,3 1:5\n2 1:6\n1:7\n", "regressor", "5=1,0,1|6=0,1,0|7=0,0,0", NULL},
    {"1,3 1:5\n2 1:6\n", "regressor", "8=0,0,1", "3 1:8\n"},
    {"1,3 1:5\n2 1:6\n", "regressor", "!the labels from 1 to 3", "0 1:8\n"},
    {"% a note\n@RELATION r\n@data\n1,0\n", "", "!is ARFF", NULL},
    {"%%MatrixMarket matrix\n1 1 1\n", "", "!Matrix Market", NULL},
    {"a,w,y\n1,-1,0\n", "weight=w", "!a weight must be", NULL},
};

START_TEST(reads_or_names_the_cause) {
    check_read_case(&cases[_i]);
}
END_TEST

START_TEST(reads_idx) {
    static const char images[] = "\0\0\x08\3\0\0\0\2\0\0\0\1\0\0\0\2\1\2\3\xff";
    static const char labels[] = "\0\0\x08\1\0\0\0\2\7\0";
    char settings[512];
    (void)snprintf(settings, sizeof settings, "labels=%s",
                   scratch_bytes("y", labels, sizeof labels - 1));
    check_read(scratch_bytes("x", images, sizeof images - 1), NULL, settings, "1,2>7|3,255>0");
    check_read(scratch_bytes("x", images, sizeof images - 2), NULL, settings, "!shorter");
}
END_TEST

/* A first column whose cell in row i is `before`, (start + i x step) % period, and `after`. */
static const struct {
    const char *before, *after;
    size_t start, step, period;
    const char *settings, *use; /* NULL for plain numbers */
} columns[] = {
    {"", "", 0, 1, 1000, "", "left out as a row counter"},
    {"", "", 0, 1, 100, "", "left out as a row counter"}, /* again for each class */
    {"", "", 5000, 17, 100000, "", "left out as a row counter"},
    {"", "", 0, 79, 301, "regressor", "left out as a row counter"}, /* shuffled */
    {"", "", 0, 1, 1000, "numeric=x", NULL},
    {"", "", 1700, 1, 10000, "regressor", NULL}, /* years */
    {"", "", 0, 1, 24, "", NULL},                /* hours */
    {"", "", 0, 7919, 100003, "", NULL},
    {"", "", 20, 1, 1000, "regressor", NULL},    /* a sweep */
    {"", "", 600, 379, 1801, "regressor", NULL}, /* areas that happen to differ */
    {"Guest Number N", "", 0, 1, 1000, "", "left out as ids"},
    {"Guest Number N", "", 0, 1, 1000, "text=x", "words"},
    {"see you at ", " then", 0, 1, 1000, "autoencoder", "words"},
    {"猫が好きですか", "", 0, 1, 1000, "", "words"},
    {"town", "", 0, 1, 130, "", "categories, the rare ones pooled"},
    {"town", "", 0, 1, 130, "categorical=x", "categories"},
    {"2024-01-01 10:", ":00", 0, 0, 1, "ignore=x", "left out"},
};

START_TEST(gives_an_account) {
    miniml_buffer text = miniml_buffer_start(&standard);
    miniml_buffer_text(&text, "x,a,y\n");
    for (size_t i = 0; i < 300; i++)
        miniml_buffer_format(&text, "%s%zu%s,%zu.5,%zu\n", columns[_i].before,
                             (columns[_i].start + i * columns[_i].step) % columns[_i].period,
                             columns[_i].after, i % 7, i / 100);
    const miniml_options options = options_from(columns[_i].settings);
    miniml_dataset *data;
    ASSERT_OK(miniml_dataset_read_memory(&data, text.bytes, text.size, NULL, &options, &error));
    const miniml_contents *contents = &data->contents;
    ck_assert_pstr_eq(contents->account_count ? contents->accounts[0].use : NULL, columns[_i].use);
    const size_t made = contents->account_count ? contents->accounts[0].inputs : 1;
    ck_assert_uint_eq(contents->inputs->columns,
                      made + (options.preset == MINIML_PRESET_AUTOENCODER ? 2 : 1));
    miniml_dataset_free(data);
    miniml_buffer_release(&text);
}
END_TEST

/* Counts from `start` that rise by 1 to `widest`, in rows that are sorted by class or shuffled. */
static const struct {
    size_t start, widest, shuffle;
    bool counter;
} rising[] = {{0, 9, 1, true},     {0, 3, 77, true},       {4321, 9, 1, true},
              {4321, 3, 77, true}, {20000, 500, 1, false}, {20000, 500, 77, false}};

START_TEST(tells_a_filtered_counter_from_measurements) {
    size_t values[300], value = rising[_i].start;
    for (size_t i = 0; i < 300; i++)
        values[i] = value += 1 + i * i * 31 % 1009 % rising[_i].widest;
    miniml_buffer text = miniml_buffer_start(&standard);
    miniml_buffer_text(&text, "x,a,y\n");
    for (size_t i = 0; i < 300; i++) {
        const size_t row = i * rising[_i].shuffle % 300;
        miniml_buffer_format(&text, "%zu,%zu.5,%zu\n", values[row], i % 7, row / 100);
    }
    miniml_dataset *data;
    ASSERT_OK(miniml_dataset_read_memory(&data, text.bytes, text.size, NULL, NULL, &error));
    ck_assert_uint_eq(data->inputs->columns, rising[_i].counter ? 1 : 2);
    miniml_dataset_free(data);
    miniml_buffer_release(&text);
}
END_TEST

START_TEST(puts_words_last_even_from_a_huge_cell) {
    miniml_buffer text = miniml_buffer_start(&standard);
    miniml_buffer_text(&text, "m,a,y\n,1,0\n\xff\xfe,2,1\n");
    while (text.size < 10000000)
        miniml_buffer_text(&text, "to be or not to be ");
    miniml_buffer_text(&text, ",3,0\n");
    const miniml_options options = options_from("text=m");
    miniml_dataset *data;
    ASSERT_OK(
        miniml_dataset_read(&data, scratch_bytes("t", text.bytes, text.size), &options, &error));
    const size_t entries[] = {1, 2, 1 + 4 + 5};
    for (size_t row = 0; row < 3; row++) {
        ck_assert_uint_eq(miniml_row_of(data->inputs, row).count, entries[row]);
        ck_assert_float_eq(miniml_row_of(data->inputs, row).values[0], (float)row + 1);
    }
    ck_assert_uint_eq(data->schema->word_inputs + 1, data->inputs->columns);
    ck_assert_uint_eq(miniml_schema_column_of(data->schema, 0), 1);
    ck_assert_uint_eq(miniml_schema_column_of(data->schema, 1), 0);
    ck_assert_int_eq(miniml_schema_version(data->schema), 2);
    miniml_dataset_free(data);
    miniml_buffer_release(&text);
}
END_TEST

START_TEST(splits_rows_with_their_ids_and_weights) {
    static const char text[] = "n,a,w,y\n1,1,1,p\n9,9,9,\n2,2,2,q\n3,3,3,p\n4,4,4,q\n";
    miniml_options options = options_from("id=n&weight=w");
    miniml_status status = MINIML_ERROR_MEMORY;
    for (size_t fail_at = 1; status == MINIML_ERROR_MEMORY; fail_at++) {
        allocation_counter counter = {.fail_at = fail_at};
        options.allocator = counting_allocator(&counter);
        miniml_dataset *all, *parts[2] = {NULL, NULL};
        status = miniml_dataset_read_memory(&all, text, sizeof text - 1, NULL, &options, NULL);
        if (!status)
            status = miniml_dataset_split(&parts[0], &parts[1], all, 0.5, 3, NULL);
        miniml_dataset_free(all);
        for (size_t i = 0; !status && i < 4; i++) {
            const miniml_dataset *part = parts[i / 2];
            const int a = (int)miniml_matrix_row(part->contents.inputs, i % 2)[0];
            ck_assert_float_eq(part->contents.weights[i % 2], (float)a);
            ck_assert_int_eq(*miniml_dataset_id(part, i % 2), '0' + a);
            ck_assert_str_eq(miniml_dataset_label_name(part, part->contents.labels[i % 2]),
                             a % 2 ? "p" : "q");
        }
        miniml_dataset_free(parts[0]);
        miniml_dataset_free(parts[1]);
        ASSERT_NO_LEAKS(&counter);
    }
    ck_assert_int_eq(status, MINIML_OK);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = SUITE("types", reads_idx, puts_words_last_even_from_a_huge_cell,
                         splits_rows_with_their_ids_and_weights);
    suite_add_loop(suite, reads_or_names_the_cause, MINIML_COUNT(cases));
    suite_add_loop(suite, gives_an_account, MINIML_COUNT(columns));
    suite_add_loop(suite, tells_a_filtered_counter_from_measurements, MINIML_COUNT(rising));
    return suite;
}
