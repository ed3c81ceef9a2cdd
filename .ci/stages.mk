# The stages of .ci/run. They run side by side and share one make's jobs, so that no core idles
# while a stage is in a part that only one can do. The longest come first.

STAGES := release lint sanitized ports test portable packaging threads fuzz crosscheck abi
# Run only by name. The ports already hold the amalgamation to the same bits.
NAMED_STAGES := amalgamated
.PHONY: all $(STAGES) $(NAMED_STAGES)
all: $(STAGES)

# These use what the other builds, or build in the same folder.
ports crosscheck: release

# Line numbers are all that a failure's trace needs, and take a fifth less time to compile.
tests := $(MAKE) test DEBUG_INFO=-g1

# Unrolled kernels take minutes to compile with sanitizers in them.
small := CFLAGS=-O1 CPPFLAGS=-DMINIML_SMALL

# The long tests train slowly under a sanitizer or in plain C, along paths that shorter tests take too.
programs := $(basename $(patsubst tests/%,%,$(wildcard tests/*/test_*.c tests/*/test_*.sh)))
long := examples/test_wordnet cli/test_genes packaging/test_older_options \
  $(addprefix models/test_,scaling classic predictors tables)
short := $(filter-out $(long),$(programs))
threaded := base matrix models/test_host network/test_gradients read/test_large_tables \
  store/test_writers

release := $(MAKE) all examples CC=gcc WERROR=1
lint := $(MAKE) lint
test := $(tests) WERROR=1
sanitized := $(tests) SANITIZE=address,undefined $(small) TESTS="$(short)"
threads := $(tests) SANITIZE=thread $(small) TESTS="$(threaded)"
portable := $(tests) PORTABLE=1 WERROR=1 TESTS="$(short)"
amalgamated := $(tests) AMALGAMATED=1 WERROR=1 \
  TESTS="base text kernels matrix data network train models read store export"
crosscheck := $(MAKE) crosscheck CC=gcc WERROR=1
fuzz := tests/fuzz/run 2
abi := tests/packaging/abi
packaging := tests/packaging/run --quick
ports := tests/ports/run --quick

$(STAGES) $(NAMED_STAGES):
	+@printf '\n==== %s\n' $@; start=$$(date +%s); $($@) && echo "took $$(($$(date +%s) - start)) s"
