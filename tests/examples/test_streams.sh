#!/bin/sh
# The examples that learn one row at a time.
. tests/examples/common.sh

build spam_filter
awk 'BEGIN {
    split("win free prize cash claim offer", spam); split("lunch meeting home train notes call", ham)
    print "label,text"
    for (i = 0; i < 120; i++) {
        line = i % 4 ? "ham," : "spam,"
        for (j = 1; j <= 3; j++) { k = (i * j + int(i / 7)) % 6 + 1; line = line (i % 4 ? ham[k] : spam[k]) " " }
        print line "today " i
    }
}' >sorted.csv
printf 'Claim a FREE prize\nnotes of the meeting\r\ncheap pills by post\n\n' >mail
exits 0 ./spam_filter filter.safetensors sorted.csv <mail
has out '^spam.Claim a FREE prize$'
has out '^ham.notes of the meeting$'
has out '^ham.cheap pills by post$'

# Corrections, also to a new folder, outlast the run, and a restart between them changes no bit.
for _ in 1 2 3 4 5 6; do
    printf 'spam\tcheap pills\nham\tlunch at home\nbills\tyour invoice is due\n'
done >corrections
cp filter.safetensors unbroken.safetensors
exits 0 ./spam_filter filter.safetensors <corrections
exits 0 ./spam_filter filter.safetensors <corrections
cat corrections corrections >both
exits 0 ./spam_filter unbroken.safetensors <both
check cmp filter.safetensors unbroken.safetensors
echo 'the invoice is due' >>mail
exits 0 ./spam_filter filter.safetensors <mail
has out '^spam.Claim a FREE prize$'
has out '^ham.notes of the meeting$'
has out '^spam.cheap pills by post$'
has out '^bills.the invoice is due$'
exits 1 ./spam_filter nowhere.safetensors <mail
has err 'nowhere.safetensors'

# A few corrections are enough for a new folder, and folders may be numbers.
sed 's/^ham/-1/; s/^spam/5/' sorted.csv >numbered.csv
printf '5\tfree money\n' >numbered
for _ in 1 2 3 4 5 6; do printf '2\tquarterly report due\n'; done >>numbered
printf 'quarterly report due\nfree prize\nlunch at home\n' >>numbered
exits 0 ./spam_filter numbered.safetensors numbered.csv <numbered
has out '^2.quarterly report due$'
has out '^5.free prize$'
has out '^-1.lunch at home$'
exits 1 ./spam_filter numbered.safetensors <corrections
has err 'folders are numbers'

build q_learning
exits 0 ./q_learning
holds "$(figure solved) == 1"

finish
