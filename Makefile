# miniml. `make help` lists the targets and settings.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
MANDIR ?= $(PREFIX)/share/man
CFLAGS ?= -O2
DEBUG_INFO := -g
PKG_CONFIG ?= pkg-config
LDCONFIG ?= ldconfig

.DELETE_ON_ERROR:
.SUFFIXES:
.SECONDARY:
.PHONY: all static shared demo examples install uninstall dist amalgamation setup test artifact \
  coverage bench crosscheck abi-baseline lint format clean help FORCE

define HELP
make                 lib/libminiml.a, the shared library and build/miniml
make static, shared  one library alone
make demo            train a classifier and an autoencoder on the bundled data
make examples        build/examples/
make install         also uninstall; PREFIX, LIBDIR, INCLUDEDIR, BINDIR, MANDIR, DESTDIR
make amalgamation    build/amalgamation/miniml.c and miniml.h
make dist            a tarball of the last commit and its amalgamation, under build/
make setup           install Check if it is missing
make test            TESTS="matrix text/test_json" for some; AMALGAMATED=1 tests that form
make coverage        line coverage of src/
make lint, format    FILES="src/base tests/base/test_number.c" for some
make bench           against other libraries; BENCH holds its arguments
make crosscheck      against ONNX Runtime, safetensors, PyTorch and FANN
make abi-baseline    record the present ABI as the one to keep

Settings: CC, AR, CFLAGS, CPPFLAGS, LDFLAGS, LDLIBS; PORTABLE=1 for ISO C99 alone;
SANITIZE=address,undefined or thread; WERROR=1; DEBUG_INFO=-g1 for tests that build faster;
V=1 to show commands.
endef

all: static shared

# ---- What there is to build -----------------------------------------------------------------------

version_part = $(shell sed -n 's/^.define MINIML_VERSION_$1 //p' include/miniml.h)
MAJOR := $(call version_part,MAJOR)
VERSION := $(MAJOR).$(call version_part,MINOR).$(call version_part,PATCH)

COMMAND_SOURCES := $(sort $(wildcard src/cli/*.c))
FOLDER_SOURCES := $(filter-out $(COMMAND_SOURCES),$(sort $(wildcard src/*/*.c)))
LIBRARY_SOURCES := $(if $(AMALGAMATED),build/amalgamation/miniml.c,$(FOLDER_SOURCES))
SUPPORT_SOURCES := $(filter-out tests/support/test_%,$(sort $(wildcard tests/support/*.c)))
MPICC := $(shell command -v mpicc)
EXAMPLE_SOURCES := $(filter-out $(if $(MPICC),,examples/mpi_%),$(wildcard examples/*.c))

# ---- Flags ----------------------------------------------------------------------------------------

WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
  -Wpointer-arith -Wundef -Wvla -Wwrite-strings -Wformat-security $(if $(WERROR),-Werror)
SANITIZER := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all \
  -fno-omit-frame-pointer $(DEBUG_INFO))
LANGUAGE := -std=c99 -pedantic $(WARNINGS) -Iinclude $(if $(PORTABLE),-DMINIML_PORTABLE)
LIBRARY_FLAGS := -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections
DEPENDENCIES := -MMD -MP
TARGET := $(shell $(CC) -dumpmachine 2>/dev/null)
SYSTEM_LIBS := -lm $(if $(PORTABLE),,-pthread)

ifneq ($(findstring apple,$(TARGET)),)
  SHARED := libminiml.dylib
  SONAME := libminiml.$(MAJOR).dylib
  SHARED_FILE := libminiml.$(VERSION).dylib
  SHARED_FLAGS := -dynamiclib -install_name $(LIBDIR)/$(SONAME) -current_version $(VERSION)
else
  SHARED := libminiml.so
  SONAME := $(SHARED).$(MAJOR)
  SHARED_FILE := $(SHARED).$(VERSION)
  SHARED_FLAGS := -shared -Wl,-soname,$(SONAME) $(if $(SANITIZE),,-Wl,-z,defs)
  LIBRARY_FLAGS += -fno-semantic-interposition
endif

ifneq ($(findstring tcc,$(notdir $(firstword $(CC)))),)
  DEPENDENCIES := -MD
  SHARED_FLAGS := -shared -Wl,-soname,$(SONAME)
endif

# In strict C99, gcc for IBM Z works out floats as doubles, which would change a model's bits.
ifneq ($(filter s390%,$(TARGET)),)
  LANGUAGE += -fexcess-precision=fast
endif

# Windows, WebAssembly and bare metal have no pthreads, and get only `make static`.
ifneq ($(filter %-mingw32 %-windows-gnu wasm% %-eabi %-elf,$(TARGET)),)
  LIBRARY_FLAGS := $(filter %-sections,$(LIBRARY_FLAGS))
  SYSTEM_LIBS := -lm
endif

COMPILE := $(CC) $(LANGUAGE) $(SANITIZER) $(CPPFLAGS) $(CFLAGS)
LINK := $(CC) $(SANITIZER) $(CFLAGS) $(LDFLAGS)
LIBS := $(LDLIBS) $(SYSTEM_LIBS)

# Each set of flags has its own folders, so objects never mix and switching back rebuilds nothing.
quote = '$(subst ','\'',$1)'
FLAGS_ID := $(firstword $(shell echo $(call quote,$(COMPILE) $(DEBUG_INFO) $(LIBRARY_FLAGS) $(LINK) $(LIBS)) | cksum))
RELEASE := build/release-$(FLAGS_ID)
CHECKED := build/test-$(FLAGS_ID)

Q := $(if $(V),,@)
announce = @mkdir -p $(@D) $(if $(V)$(findstring s,$(firstword -$(MAKEFLAGS))),,&& echo '  $1 $2')

# Rewrites the target only when the text differs, so that what depends on it follows the text.
record = @mkdir -p $(@D) && echo $(call quote,$1) | cmp -s - $@ || echo $(call quote,$1) >$@

define archive
$(call announce,AR,$@)
$(Q)rm -f $@ && $(AR) rcs $@ $(filter %.o,$^)
endef

define link
$(call announce,LD,$@)
$(Q)$(LINK) $1 -o $@ $(filter %.o %.a,$^) $2 $(LIBS)
endef

# ---- The libraries, the command and the examples --------------------------------------------------

RELEASE_OBJECTS := $(LIBRARY_SOURCES:%.c=$(RELEASE)/%.o)

all: $(if $(COMMAND_SOURCES),build/miniml)
static: lib/libminiml.a
shared: lib/$(SHARED)

$(RELEASE)/%.o: %.c
	$(call announce,CC,$<)
	$(Q)$(COMPILE) -DNDEBUG -Isrc $(LIBRARY_FLAGS) $(DEPENDENCIES) -c $< -o $@

build/release.list: FORCE
	$(call record,$(RELEASE))

$(RELEASE)/objects.list: FORCE
	$(call record,$(RELEASE_OBJECTS) $(COMMAND_SOURCES) $(SHARED_FLAGS))

$(RELEASE)/libminiml.a: $(RELEASE_OBJECTS) $(RELEASE)/objects.list
	$(archive)

$(RELEASE)/$(SHARED): $(RELEASE_OBJECTS) $(RELEASE)/objects.list
	$(call link,$(SHARED_FLAGS))

lib/libminiml.a: $(RELEASE)/libminiml.a build/release.list
	$(Q)cp $< $@

lib/$(SHARED): $(RELEASE)/$(SHARED) build/release.list
	$(Q)rm -f lib/$(SHARED_FILE) && cp $< lib/$(SHARED_FILE)
	$(Q)ln -sf $(SHARED_FILE) lib/$(SONAME) && ln -sf $(SONAME) $@

build/miniml: $(COMMAND_SOURCES:%.c=$(RELEASE)/%.o) lib/libminiml.a
	$(call link)

examples: $(EXAMPLE_SOURCES:%.c=build/%)

build/examples/mpi_%: COMPILE := $(MPICC) $(LANGUAGE) $(SANITIZER) $(CPPFLAGS) $(CFLAGS)
build/examples/%: examples/%.c lib/libminiml.a
	$(call announce,CC,$<)
	$(Q)$(COMPILE) $(LDFLAGS) -o $@ $^ $(LIBS)

# A newcomer's first command compiles on every core without being asked.
ifeq ($(MAKECMDGOALS),demo)
  MAKEFLAGS += -j$(or $(shell getconf _NPROCESSORS_ONLN 2>/dev/null),1)
endif

demo: build/examples/breast_cancer build/examples/reduce_2000_to_50
	cd build && examples/breast_cancer ../examples/data/breast_cancer
	cd build && examples/reduce_2000_to_50 ../examples/data/wordnet

# ---- Packages -------------------------------------------------------------------------------------

bin = $(call quote,$(DESTDIR)$(BINDIR))
lib = $(call quote,$(DESTDIR)$(LIBDIR))
headers = $(call quote,$(DESTDIR)$(INCLUDEDIR))
man = $(call quote,$(DESTDIR)$(MANDIR)/man1)
fill = PREFIX=$(call quote,$(PREFIX)) LIBDIR=$(call quote,$(LIBDIR)) \
  INCLUDEDIR=$(call quote,$(INCLUDEDIR)) VERSION=$(VERSION) SHARED_FILE=$(SHARED_FILE) \
  SONAME=$(SONAME) SYSTEM_LIBS='$(strip $(SYSTEM_LIBS))' pkgconfig/fill
refresh_loader = $(if $(DESTDIR),,@[ "$$(id -u) $$(uname)" != "0 Linux" ] || $(LDCONFIG) || true)

install: all
	install -d $(bin) $(headers) $(man) $(lib)/pkgconfig $(lib)/cmake/miniml
	install -m 755 build/miniml $(bin)
	install -m 644 include/miniml.h $(headers)
	install -m 644 docs/miniml.1 $(man)
	install -m 644 lib/libminiml.a $(lib)
	install -m 755 lib/$(SHARED_FILE) $(lib)
	ln -sf $(SHARED_FILE) $(lib)/$(SONAME)
	ln -sf $(SONAME) $(lib)/$(SHARED)
	$(Q)$(fill) $(lib)/pkgconfig miniml.pc
	$(Q)$(fill) $(lib)/cmake/miniml miniml-config.cmake miniml-config-version.cmake
	$(refresh_loader)

uninstall:
	rm -f $(bin)/miniml $(headers)/miniml.h $(man)/miniml.1 $(lib)/pkgconfig/miniml.pc
	rm -f $(foreach file,libminiml.a $(SHARED) $(SONAME) $(SHARED_FILE),$(lib)/$(file))
	rm -rf $(lib)/cmake/miniml
	$(refresh_loader)

# The amalgamation in it is of that commit too, and not of the work tree.
DIST := miniml-$(VERSION)
dist:
	$(Q)rm -rf build/dist && mkdir -p build/dist && git archive HEAD | tar -x -C build/dist
	$(Q)$(MAKE) -s -C build/dist amalgamation
	git archive --prefix=$(DIST)/amalgamation/ \
	  $(addprefix --add-file=build/dist/build/amalgamation/miniml.,c h) \
	  --prefix=$(DIST)/ -o build/$(DIST).tar.gz HEAD

amalgamation: build/amalgamation/miniml.c

build/amalgamation.list: FORCE
	$(call record,$(FOLDER_SOURCES))

build/amalgamation/miniml.c: pkgconfig/amalgamate.py include/miniml.h LICENSE $(FOLDER_SOURCES) \
  $(wildcard src/*/*.h) build/amalgamation.list
	$(call announce,GEN,$@)
	$(Q)cp include/miniml.h $(@D) && python3 $< $(FOLDER_SOURCES) >$@

# ---- Tests: the same sources with their asserts on ------------------------------------------------

# TESTS holds folders or programs under tests/, such as "matrix text/test_json".
ALL_TESTS := $(sort $(wildcard tests/*/test_*.c tests/*/test_*.sh))
tests_named = $(or $(filter tests/$1/% tests/$1.c tests/$1.sh,$(ALL_TESTS)),$(error no test is $1))
CHOSEN_TESTS := $(if $(TESTS),$(foreach name,$(TESTS),$(call tests_named,$(name))),$(ALL_TESTS))
RESULTS := $(CHOSEN_TESTS:%=$(CHECKED)/%.result)
CHECKED_OBJECTS := $(LIBRARY_SOURCES:%.c=$(CHECKED)/%.o)

# The shell asks for these, since `make setup test` installs Check after make has read this file.
CHECK_CFLAGS ?= $$($(PKG_CONFIG) --cflags check)
CHECK_LIBS ?= $$($(PKG_CONFIG) --libs check)

setup:
	@PKG_CONFIG=$(call quote,$(PKG_CONFIG)) tests/setup

test: $(RESULTS)
	@tests/support/run-test --total $^

$(CHECKED)/tests/%.o: EXTRA_FLAGS = $(CHECK_CFLAGS)
$(CHECKED)/%.o: %.c | $(filter setup,$(MAKECMDGOALS))
	$(call announce,CC,$<)
	$(Q)$(COMPILE) $(DEBUG_INFO) -DMINIML_ASSERTS -Isrc -Itests $(EXTRA_FLAGS) $(DEPENDENCIES) -c $< -o $@

$(CHECKED)/objects.list: FORCE
	$(call record,$(CHECKED_OBJECTS) $(SUPPORT_SOURCES))

$(CHECKED)/libminiml.a: $(CHECKED_OBJECTS) $(CHECKED)/objects.list
	$(archive)

$(CHECKED)/libsupport.a: $(SUPPORT_SOURCES:%.c=$(CHECKED)/%.o) $(CHECKED)/objects.list
	$(archive)

$(CHECKED)/miniml: $(COMMAND_SOURCES:%.c=$(CHECKED)/%.o) $(CHECKED)/libminiml.a
	$(call link)

$(CHECKED)/tests/%.test: $(CHECKED)/tests/%.o $(CHECKED)/libsupport.a $(CHECKED)/libminiml.a
	$(call link,,$(CHECK_LIBS) -pthread)

$(CHECKED)/%.c.result: $(CHECKED)/%.test FORCE
	@tests/support/run-test $* $@ $(EMULATOR) $<

$(CHECKED)/%.sh.result: %.sh $(CHECKED)/miniml FORCE
	@MINIML="$$PWD/$(CHECKED)/miniml" tests/support/run-test $* $@ $<

# For the scripts under tests/: makes ARTIFACT in the folder of these flags, and prints its path.
# PATH.exe is PATH.c linked with the library.
artifact: $(if $(ASSERTS),$(CHECKED),$(RELEASE))/$(ARTIFACT)
	@echo $<

$(RELEASE)/%.exe: $(RELEASE)/%.o $(RELEASE)/libminiml.a
	$(call link)

$(CHECKED)/%.exe: $(CHECKED)/%.o $(CHECKED)/libminiml.a
	$(call link)

coverage:
	+tests/coverage

abi-baseline:
	+tests/packaging/abi --renew

bench: all
	tests/bench/run $(BENCH)

crosscheck: all
	tests/crosscheck/run
	tests/crosscheck/migrating

# ---- Lint: FILES narrows it to some files or folders ----------------------------------------------

FILES ?= include src tests examples pkgconfig .ci
files_ending = $(sort $(shell find $(FILES) -type f -name '*.$1' ! -path '*/seeds/*' \
  ! -path '*/golden/*' 2>/dev/null))
LINTING := $(filter lint format,$(MAKECMDGOALS))
C_FILES := $(if $(LINTING),$(call files_ending,[ch]))
PYTHON_FILES := $(if $(LINTING),$(call files_ending,py))
SCRIPTS := $(if $(LINTING),$(shell grep -rIlE '^.!/(usr/bin/env |bin/)(ba)?sh$$' $(FILES) 2>/dev/null))
# Files that are built against other libraries are only checked for layout.
FOREIGN_FILES := tests/bench/drivers/% tests/crosscheck/% tests/ports/firmware_header.c \
  $(if $(MPICC),,examples/mpi_%)
TIDY_FILES := $(filter-out $(FOREIGN_FILES),$(filter %.c,$(C_FILES)))
TIDY_FLAGS := $(LANGUAGE) -Isrc -Itests $(CHECK_CFLAGS)
# A third of the analyzer's usual steps for each function, or it would take a quarter of CI's time.
ANALYZER_BUDGET ?= -Xclang -analyzer-config -Xclang max-nodes=75000
PYTHON_TOOLS := $$(tests/python-env lint)/bin

lint: $(TIDY_FILES:%=build/lint/%.passed)
	$(if $(C_FILES),$(Q)clang-format --dry-run -Werror $(C_FILES))
	$(if $(SCRIPTS),$(Q)shellcheck -x $(SCRIPTS))
	$(if $(PYTHON_FILES),$(Q)tools=$(PYTHON_TOOLS) && $$tools/ruff check -q $(PYTHON_FILES) && \
	  $$tools/ruff format -q --diff $(PYTHON_FILES))
	$(if $(PYTHON_FILES),$(Q)for root in $$(printf '%s\n' $(PYTHON_FILES) | cut -d/ -f1-2 | uniq); \
	  do $(PYTHON_TOOLS)/mypy $$root || exit; done)

# gcc's warnings, then clang's with clang-tidy's checks.
build/lint/examples/mpi_%: TIDY_FLAGS += $$($(MPICC) --showme:compile | sed 's/-I/-isystem /g')
build/lint/%.passed: % $(wildcard .clang-tidy */.clang-tidy)
	$(call announce,LINT,$<)
	$(Q)gcc $(TIDY_FLAGS) -Werror -fsyntax-only $(DEPENDENCIES) -MT $@ -MF $@.d $<
	$(Q)clang-tidy --quiet $< -- $(TIDY_FLAGS) -fno-caret-diagnostics $(ANALYZER_BUDGET)
	@touch $@

format:
	$(if $(C_FILES),$(Q)clang-format -i $(C_FILES))
	$(if $(PYTHON_FILES),$(Q)$(PYTHON_TOOLS)/ruff format -q $(PYTHON_FILES))

help:
	@: $(info $(HELP))

clean:
	rm -rf $(filter-out build/envs,$(wildcard build/*)) lib/libminiml.*

-include $(shell find $(RELEASE) $(CHECKED) $(if $(LINTING),build/lint) -name '*.d' 2>/dev/null)
