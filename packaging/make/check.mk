# Tests and static checks.

.PHONY: generated test test-programs check lint lint-format lint-tidy lint-types lint-scripts format

generated: $(GENERATED)

test-programs: $(PRODUCTS) $(UNIT_TESTS) $(TEST_PROGRAMS)

test:
	@scripts/install-packages build test
	@$(MAKE) -j$(JOBS) test-programs
	@$(MAKE) check

SELECT_ := not slow and not more_drivers
SELECT_address := $(SELECT_) and not unsanitized
SELECT_thread := $(SELECT_address) and threaded

# Runs the tests and installs nothing. TESTS narrows them: make check TESTS='tests/cli -k help'.
check: test-programs
	EOFFLOAD_TEST_BUILD=$(abspath $(BUILD)) EOFFLOAD_TEST_SANITIZE=$(SANITIZE) \
		$(PYTHON) -m pytest -q -n $(JOBS) -m '$(SELECT_$(SANITIZE))' $(TESTS)

# FILES narrows the static checks: make lint FILES='common/*'.
FILES ?= .
tracked = $(wildcard $(filter $(1),$(shell git ls-files --cached --others --exclude-standard $(FILES))))
LINT_C = $(filter-out %.bpf.c,$(call tracked,%.c))
LINT_SHELL = $(shell grep -slE '^\#!/(usr/)?bin/(env )?(ba)?sh' /dev/null $(call tracked,%))

lint: lint-format lint-types lint-scripts lint-tidy

lint-format:
	$(Q)clang-format --dry-run --Werror /dev/null $(call tracked,%.c %.h)

format:
	$(Q)clang-format -i $(call tracked,%.c %.h)

lint-tidy: generated
	$(Q)$(MAKE) $(patsubst %.c,$(BUILD)/tidy/%.ok,$(LINT_C)) generated

$(BUILD)/tidy/%.ok: %.c .clang-tidy | generated
	@mkdir -p $(@D)
	$(Q)$(CC) $(PROJECT_CPPFLAGS) -MM -MP -MT $@ -MF $(@:.ok=.d) $<
	$(Q)clang-tidy --quiet $< -- $(PROJECT_CPPFLAGS) -std=c11 -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang max-nodes=20000
	@touch $@

lint-types: generated
	$(Q)echo $(filter-out tests/%,$(LINT_C)) | xargs -r -n 20 -P $(JOBS) \
		$(CC) $(PROJECT_CPPFLAGS) -std=c11 $(WARNINGS) -Werror -fsyntax-only
	$(Q)echo $(filter-out tests/%,$(call tracked,%.py)) | xargs -r $(PYTHON) -m mypy

lint-scripts:
	$(Q)echo $(call tracked,%.py) | xargs -r $(PYTHON) -m flake8
	$(Q)echo $(LINT_SHELL) | xargs -r shellcheck
	$(Q)packaging/make/check-includes
