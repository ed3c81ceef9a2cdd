#!/bin/sh
# miniml explain, for each kind of model and file.
. tests/cli/common.sh

awk 'BEGIN {
    print "name,size,=noise,<shade>,price"
    for (i = 1; i <= 200; i++) {
        size = i * 37 % 101; dark = i * 7 % 11 > 4
        print "n" i "," size "," i * 53 % 17 "," (dark ? "dark" : "light") "," size + 20 * dark
    }
}' >shop.csv
cut -d, -f1-4 shop.csv >unpriced.csv

# adds_up: in out, each row's shares come to its answer less the typical one.
adds_up() {
    check test -z "$(awk -F, 'NR > 1 { key = $1 "," $2; gap[key] = $3 - $4; sum[key] += $6 }
        END { for (key in gap) if ((gap[key] - sum[key]) ^ 2 > 1e-7 * (1 + gap[key] ^ 2)) print key }' out)"
}

works train regressor shop.csv --target price --id name --members 1 -o price.st
works explain price.st shop.csv --plot bars.svg
check test "$(cut -d, -f1 out | tr '\n' ' ')" = "column size <shade> '=noise "
has bars.svg '>&lt;shade&gt;</text>'
mv out priced
works explain price.st unpriced.csv
check cmp -s out priced

works explain price.st unpriced.csv --rows
has out '^name,output,answer,typical,column,share$'
has out '^n200,price,[0-9.]+,[0-9.]+,size,-2[0-9]\.'
adds_up

works train regressor shop.csv --target price,size --id name --layers none -o both.st
works explain both.st shop.csv --rows
check test "$(grep -c '^name' out)" -eq 1
has out '^n1,size,'
adds_up

works train classifier shop.csv --target '<shade>' --id name --layers 8 -o shade.st
works explain shade.st shop.csv --rows
lacks out ',dark,'
adds_up

for kind in autoencoder pca detector; do
    works train "$kind" unpriced.csv --id name --categorical '<shade>' --layers 2 -o "$kind.st"
    works explain "$kind.st" unpriced.csv
    has_lines out 4
    works explain "$kind.st" unpriced.csv --rows
    has out '^n1,error,'
    adds_up
done
printf 'name,size,=noise,<shade>\nodd,50,90,dark\n' >odd.csv
works explain detector.st odd.csv
check test "$(sed -n '2s/,.*//p' out)" = "'=noise"

printf '1 7:1\n0 3:1\n1 7:1 9:1\n0 3:1 9:1\n0\n' >words.svm
works train classifier words.svm --layers 8 -o words.st
works explain words.st words.svm --rows
has out '^1,1,[^,]*,[^,]*,7,0\.'
has out '^5,1,[^,]*,[^,]*,,0$'

refuses 2 'needs MODEL and DATA' explain price.st
refuses 1 'size' explain price.st "$cancer/test.csv"
refuses 1 'nowhere' explain price.st shop.csv --plot nowhere/bars.svg

finish
