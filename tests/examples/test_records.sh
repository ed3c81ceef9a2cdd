#!/bin/sh
# The example that goes from a messy table to explained decisions.
. tests/examples/common.sh

build score_records
exits 0 ./score_records loans.safetensors
has out '^loan_id: left out'
has out '^Columns, most important first: .* branch$'
has out '^Ada: approve\. The risk is 0\.0'
has out '^  -0\.[0-9]+ amount$'
has out '^Ben: refer\. '
has out '^  \+0\.[1-9][0-9] home$'
has out '^  Training never saw this branch\.$'
exits 1 ./score_records nowhere/loans.safetensors
has err 'nowhere'

finish
