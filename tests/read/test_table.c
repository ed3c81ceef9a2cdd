/* Tables as people save them. */
#include "support/datasets.h"

#include "data/dataset.h"

#define CLEAN "1.5,2>cat#0|-3,4.25>dog#1|5,6>cat#0"

/* Each is the same table. */
static const char *const spellings[] = {
    "a,b,y\n1.5,2,cat\n-3,4.25,dog\n5,6,cat\n",
    "1.5,2,cat\n-3,4.25,dog\n5,6,cat",
    "\xef\xbb\xbf\"a\",b,y\r\n1.5,2,cat\r\n-3,4.25,dog\r\n5,6,cat\r\n",
    "\xef\xbb\xbf+1.5,2,cat\r-3,425e-2,dog\r5.,6,cat\r",
    "a;b;y\n1.5;2;cat\n-3;4.25;dog\n5;6;cat\n",
    "a;b;y\n1,5;2;cat\n-3;4,25;dog\n5;6;cat\n",
    "1,5;2,0;cat\n-3,0;4,25;dog\n5,0;6,0;cat\n",
    "a,b,y\n\"1,5\",2,cat\n-3,\"4,25\",dog\n5,6,cat\n",
    "a\tb, in m\ty\n1,5\t2\tcat\n-3\t4,25\tdog\n5\t6\tcat\n",
    "a|b|y\n1.5|2|cat\n-3|4.25|dog\n5|6|cat\n",
    "a   b    y\n1.5 2    cat  \n -3 4.25 dog\n5   6    cat\n",
    "\"a\",\"b\",\"y\"\n\"1.5\",\"2\",\"cat\"\n\"-3\",\"4.25\",\"dog\"\n\"5\",\"6\",\"cat\"\n",
    "\"a\r\n\"\"first\"\"\",\"b,c\",y\n1.5,2,cat\n-3,4.25,dog\n5,6,cat\n",
    " a , b , y \n 1.5 , 2 , cat \n-3,\t4.25, \"dog\" \n5, 6, cat\n",
    "1.5,\t2,\tcat\n-3,\t4.25,\tdog\n5,\t6,\tcat\n",
    "\n\na,b,y\n\n1.5,2,cat\n  \n-3,4.25,dog\n,,\n5,6,cat\n\"\",\"\",\"\"\n\n",
    "a,b,y,\n1.5,2,cat,\n-3,4.25,dog,\n5,6,cat,\n",
    "a,b,y,\n1.5,2,cat\n-3,4.25,dog\n5,6,cat\n",
    "a,b,y\n1.5,2,cat,\n-3,4.25,dog,\n5,6,cat,\n",
    "1.5,2,cat,,\n-3,4.25,dog,,\n5,6,cat\n",
    "Pets\n\na,b,y\n1.5,2,cat\n-3,4.25,dog\n5,6,cat\n",
    "Pets,,\n,,\na,b,y\n1.5,2,cat\n-3,4.25,dog\n5,6,cat\n",
    "Pets, by size\na;b;y\n1,5;2;cat\n-3;4,25;dog\n5;6;cat\n",
    "Pets, large, small, and all\na,b,y\n1.5,2,cat\n-3,4.25,dog\n5,6,cat\n",
    "Pets, 2024\na,b,y\n1.5,2,cat\n-3,4.25,dog\n5,6,cat\n",

    "Pets,,\n1.5,2,cat\n-3,4.25,dog\n5,6,cat\n",
    "\"Pets\" at 12:30\n1.5,2,cat\n-3,4.25,dog\n5,6,cat\n",
    "sep=,\n1.5,2,cat\n-3,4.25,dog\n5,6,cat\n",
    "# made today\n# by hand, twice\na,b,y\n1.5,2,cat\n-3,4.25,dog\n5,6,cat\n",
    "# a,b,y\n1.5,2,cat\n-3,4.25,dog\n5,6,cat\n",
    "0,1,2\n1.5,2,cat\n-3,4.25,dog\n5,6,cat\n",
    "\"17\",\"4\",\"y\"\n1.5,2,\"cat\"\n-3,4.25,\"dog\"\n5,6,\"cat\"\n",
    "a,a,\xe9\n1.5,2,cat\n-3,4.25,dog\n5,6,cat\n",
};

START_TEST(reads_every_spelling_alike) {
    check_read(scratch_text("pets.csv", spellings[_i]), NULL, "", CLEAN);
}
END_TEST

static const read_case cases[] = {
    /* Row names. */
    {",a,y\nr1,1,0\nr2,2,1\n", "", "r1:1>0|r2:2>1", NULL},
    {"\"\",\"a\",\"y\"\n\"1\",1,0\n\"2\",2,1\n", "", "1:1>0|2:2>1", NULL},
    {"a\ty\nr1\t1\t0\nr2\t2\t1\n", "", "r1:1>0|r2:2>1", NULL},
    {"\"a\" \"y\"\n\"r1\" 1 0\n\"r2\" 2 1\n", "", "r1:1>0|r2:2>1", NULL},
    {",0,1\n0,7,0\n1,8,1\n", "", "0:7>0|1:8>1", NULL},
    {",902,17\ns1,1,2\ns2,3,4\n", "autoencoder", "s1:1,2|s2:3,4", NULL},
    {",n,a,y\n0,p,1,0\n1,q,2,1\n", "id=n", "p:1>0|q:2>1", NULL},
    {"a,y\n1.5,1,0\n2.5,2,1\n3.5,2,1\n", "", "!line 1: the header has 2 names, but the rows have 3",
     NULL},

    {"a,b\n70,1,0\n20,2,1\n", "", "!the header has 2 names", NULL},
    {"a,b\n70,1,0\n20,2,1\n", "id=1", "70:1>0|20:2>1", NULL},
    {"w,h\ncup,1,2\njug,3,4\ncup,5,6\n", "target=1", "1,2>cup#0|3,4>jug#1|5,6>cup#0", NULL},

    /* A header that starts like a comment. */
    {"# of rooms,y\n3,0\n4,1\n", "target=# of rooms&header=1", "0>3|1>4", NULL},
    {"# of rooms,y\n3,0\n4,1\n", "", "5>1", "y,# of rooms\n1,5\n"},
    {"# a,y\n3,0\n4,1\n", "header=1", "3>0|4>1", NULL},
    {"# a,y\n3,0\n4,1\n", "header=0&target=y", "!with no header", NULL},
    {"# y a b\n0 0.5 1\n1 2 3\n", "target=y", "0.5,1>0|2,3>1", NULL},
    {"# y a b\n0 0.5 1\n1 2 3\n", "target=y", "5,4.5>1", "# b a y\n4.5 5 1\n"},
    {"# the training rows\n0.5 1 0\n2 3 1\n", "", "4.5,5>1", "# the test file\n4.5 5 1\n"},

    /* Is the first row a header? */
    {"T,2,8\nI,5,12\n", "target=1", "2,8>T#1|5,12>I#0", NULL},
    {"c,y\nred,no\nblue,yes\n", "", "0,1>no#0|1,0>yes#1", NULL},
    {"red,no\nblue,yes\nred,yes\n", "", "0,1>no#0|1,0>yes#1|0,1>yes#1", NULL},
    {"400,410,420,y\n1,2,1,0\n3,1,2,1\n", "", "1,2,1>0|3,1,2>1", NULL},
    {"x,2,0\n1,2,0\n3,4,1\n", "", "!line 1: this row could be a header or data", NULL},
    {"x,2,0\n1,2,0\n3,4,1\n", "header=1", "1,2>0|3,4>1", NULL},
    {"x,2,0\n1,2,0\n3,4,1\n", "target=x", "2,0>1|4,1>3", NULL},
    {"x,2,0\n1,2,0\n3,4,1\n", "header=0", "!line 1, column 1: \"x\" is not a number", NULL},
    {"0,1,2\n5,2,0\n3,4,1\n", "", "!could be a header or data", NULL},
    {"1,2,3,4,5,6,7,8\n1,0,0,0,0,0,0,1\n", "", "!could be a header or data", NULL},
    {"1,2,3,4,5,6,7,8\n2,3,4,5,6,7,8,9\n", "", "1,2,3,4,5,6,7>8|2,3,4,5,6,7,8>9", NULL},
    {"T,,\nU,1,0\nT,2,1\n", "target=1", "1.5,0.5>T#0|1,0>U#1|2,1>T#0 missing=2", NULL},

    /* Marks and separators. */
    {"a;y\n1,234;0\n2,500;1\n", "", "!line 2: \"1,234\" may have a decimal mark or a thousands",
     NULL},
    {"a;y\n1.234;0\n2.500;1\n", "", "!\"1.234\" may have", NULL},
    {"a;y\n1,234;0\n2,500;1\n", "decimal=,", "1.234>0|2.5>1", NULL},
    {"a;y\n1,234;0\n0,500;1\n", "", "1.234>0|0.5>1", NULL},
    {"a;y\n1.5;0\n2.5;0\n2,5;1\n", "", "!set the option \"decimal\"", NULL},
    {"1,5\n2,5\n", "autoencoder&separator=;", "1.5|2.5", NULL},
    {"1\t0\n", "separator=tab", "1>0", NULL},
    {"1 0\n", "separator=space", "1>0", NULL},
    {"1,0\n", "separator=x", "!\"separator\" must be", NULL},
    {"1,0\n", "decimal=x", "!\"decimal\" must be", NULL},

    /* Missing cells. */
    {"a,y\n1,0\nNA,1\n?,0\n,1\n4,0\nNone,1\n9,1\n", "", "1>0|4>1|4>0|4>1|4>0|4>1|9>1 missing=4",
     NULL},
    {"a,y\n1,0\n2,1\nnan,0\n100,\n", "", "1>0|2>1|1.5>0 missing=1 unlabelled=1", NULL},
    {"a,b,y\n,1,0\n,2,1\n", "", "0,1>0|0,2>1 missing=2", NULL},
    {"n,a,y\np,1,NA\nq,2,5\nr,3,\ns,4,6\n", "regressor&id=n", "q:2=5|s:4=6 unlabelled=2", NULL},
    {"a,y\n1,0\n2,\n", "keep_unlabelled=1", "1|2", NULL},
    {"a,y\n1,\n2,NA\n", "", "!column 2 (\"y\"): no row has a target", NULL},
    {"a,y\ncm,\n1,0\n2,1\n", "", "1>0|2>1 unlabelled=1", NULL},

    /* Text columns. */
    {"c,a,y\nred,1,0\nNA,2,1\nNone,3,0\ngrey,4,\n", "",
     "0,1,1>0|0,0,2>1|1,0,3>0 missing=1 unlabelled=1", NULL},
    {"c,y\n3,0\n3.0,1\n10,0\nx,1\n", "categorical=c", "0,1,0>0|0,1,0>1|1,0,0>0|0,0,1>1", NULL},
    {"a,b,c,d,e,f,y\nx,x,x,x,x,7,p\nx,x,x,x,,8,q\n", "",
     "1,1,1,1,1,7>p#0|1,1,1,1,0,8>q#1 missing=1", NULL},
    {"c,y\n1st,0\n2nd,1\n3rd,0\n", "", "1,0,0>0|0,1,0>1|0,0,1>0", NULL},
    {"c,y\nAA,0\nAa,1\n", "", "1,0>0|0,1>1", NULL},
    {"a,y\n1,0\n2,1\nabout 3,0\n", "", "!line 4, column 1 (\"a\"): \"about 3\" is not a number",
     NULL},
    {"a,y\ninf,0\n2,1\n3,1\n", "", "!line 2, column 1 (\"a\"): \"inf\" is not a number", NULL},
    {"a,y\n1e39,0\n2,1\n", "", "!1e39 is too large", NULL},
    {"a,y\n$1,0\n$2,1\n\"$1,200\",0\n$1,1\n", "", "1>0|2>1|1200>0|1>1", NULL},
    {"c,y\nmale,0\nMale,1\nboy,1\n", "", "0,1>0|0,1>1|1,0>1", NULL},
    {"c,y\nmale,0\nMale,1\n", "categorical=c", "0,1>0|1,0>1", NULL},
    {"a,c\n1,cat\n2,dog\n", "autoencoder", "!\"cat\" is text, which may be a label", NULL},

    /* Targets. */
    {"a,y\n1,010\n2,007\n3,120\n", "", "1>010#1|2>007#0|3>120#2", NULL},
    {"a,y\n1,07\n2,7\n3,8\n", "", "1>7|2>7|3>8", NULL},
    {"a,y\n1,010\n2,007\n", "", "1>007#0|2>010#1", "a,y\n1,7\n2,010\n"},
    {"a,y\n1,16777217\n2,-1\n3,+2.0\n", "", "1>16777217|2>-1|3>2", NULL},
    {"a,y\n1,3000000000\n2,1\n", "", "!too large for an int", NULL},
    {"a,y\n1,3000000000\n2,1\n", "categorical=y", "1>3000000000#1|2>1#0", NULL},
    {"a,y\n1,1\n2,0.5\n", "", "!line 3, column 2 (\"y\"): the label 0.5 is fractional", NULL},
    {"a,y\n1,1\n2,x\n3,0\n", "", "!line 3, column 2 (\"y\"): the label \"x\" is text", NULL},
    {"a,y\n1,猫\n2,\"a \"\"b\"\"\"\n3,'+\n4,-\n", "", "1>猫#3|2>a \"b\"#2|3>+#0|4>-#1", NULL},
    {"a,y\n1,lo\n2,NA\n", "classes=mid, lo,NA", "1>lo#1|2>NA#2", NULL},
    {"a,y\n1,lo\n2,hi\n", "classes=lo", "!\"hi\" is not in the option \"classes\"", NULL},
    {"a,y\n1,cat\n2,Cat.\n", "", "!differ only in case or a period", NULL},
    {"y,a,z\n1,2,3.5\n", "regressor&target=z,y", "2=3.5,1", NULL},
    {"y,a,z\n1,2,3\n", "target=z,y", "!only a regressor can have 2", NULL},
    {"a,y\n1,cat\n", "regressor", "!\"cat\" is not", NULL},
    {"a,y\n1,cat\n2,dog\n", "autoencoder&target=y", "1>cat#0|2>dog#1", NULL},
    {"a,y\n1,cat\n2,NA\n", "autoencoder&target=y", "1~cat|2~", NULL},
    {"a,y\n1,0.5\n2,7\n", "autoencoder&target=y", "1~0.5|2~7", NULL},
    {"a,y\n1,cat\n", "autoencoder&target=y&keep_unlabelled=1", "1~cat", NULL},

    /* Naming columns. */
    {"a,y,note\n1,0,x\n", "ignore=NOTE", "1>0", NULL},
    {"\"y, kg\",a\n1,2\n", "target=y, kg", "2>1", NULL},
    {"a,y\n1,0\n", "target=z", "!\"z\", which is not one of the 2 columns", NULL},
    {"1,0\n", "ignore=3", "!with no header, give its number", NULL},
    {"a,a,y\n1,2,0\n", "target=a", "!several columns are named \"a\"", NULL},
    {"a,b,y\n1,2,0\n", "target=y&ignore=y", "!already has another use", NULL},
    {"a,b,y\n1,2,0\n", "id=a,b", "!\"id\" must be one column", NULL},
    {"y\n1\n", "", "!no column is left", NULL},

    /* Damage. */
    {"Report,2024,,\nMade,2024-01-02,by,us\na,b,c,y\n1,2,3,0\n4,5,6,1\n", "",
     "!leave just one row of names", NULL},
    {"size,size,kind\na,b,y\n1,2,cat\n3,4,dog\n", "",
     "!line 2, column 1 (\"size\"): \"a\" is not a number", NULL},
    {"", "", "!the file is empty", NULL},
    {"\n \n", "", "!no rows", NULL},
    {"a,b,y\n", "", "!no rows", NULL},
    {"a,b,y\n1,2,0\n\"x\ny\",2,1\n1,2\n1,2,1\n", "",
     "!line 5: the row has 2 cells, but the table has 3", NULL},
    {"a,b,y\n1,2,0\n1,2,0,4\n1,2,1\n", "", "!line 3: the row has 4 cells", NULL},
    {"a,y\n1,\"cat\n2,\"dog\"\n", "", "!line 2, column 2 (\"y\"): the quote", NULL},
    {"n,a,y\np,1,0\nq,2,1\nTotal,3,1\n", "id=n", "!line 4: the last row looks like a total", NULL},
    {"\xff\xfe", "", "!UTF-16", NULL},
    {"PK\3\4", "", "!.xlsx", NULL},
};

START_TEST(reads_or_names_the_cause) {
    check_read_case(&cases[_i]);
}
END_TEST

START_TEST(names_inputs_and_target) {
    miniml_dataset *data;
    ASSERT_OK(
        miniml_dataset_read(&data, scratch_text("t", "a,c,a,y\n1,u,2,0\n5,t,2,1\n"), NULL, &error));
    const char *const names[] = {"a", "c=t", "c=u", "a.1", NULL};
    const float fills[] = {3, 0, 0, 2, 0};
    for (size_t i = 0; i < MINIML_COUNT(names); i++) {
        ck_assert_pstr_eq(miniml_schema_input_name(data->schema, i), names[i]);
        ck_assert_float_eq(miniml_schema_fill(data->schema, i), fills[i]);
    }
    ck_assert_str_eq(data->contents.target_name, "y");
    ck_assert_uint_eq(data->contents.number_columns, 2);
    ck_assert_uint_eq(data->contents.text_columns, 1);
    miniml_dataset_free(data);
}
END_TEST

START_TEST(refuses_a_nul_byte) {
    static const char text[] = "a,y\n1,0\n2,1\0\n";
    check_read(scratch_bytes("t", text, sizeof text - 1), NULL, "", "!line 3: a NUL byte");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = SUITE("table", names_inputs_and_target, refuses_a_nul_byte);
    suite_add_loop(suite, reads_every_spelling_alike, MINIML_COUNT(spellings));
    suite_add_loop(suite, reads_or_names_the_cause, MINIML_COUNT(cases));
    return suite;
}
