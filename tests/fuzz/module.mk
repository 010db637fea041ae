# Each fuzz_NAME.c is a libFuzzer target. It is linked with the archives, and with FUZZ_PARTS_NAME.
# `make fuzz` runs them one after another; FUZZERS and FUZZ_SECONDS narrow that. In any other build
# they get sample.c for a main, and the tests run them on a few seeded inputs.

FUZZERS ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SECONDS ?= 600
SANITIZE_fuzz := $(SANITIZE_address) -fsanitize=fuzzer-no-link \
	-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION

FUZZ_PARTS_commands := $(filter-out %/main.o,$(RPCD_PARTS)) $(call objects,tests/rpcd/mock_driver.c)
FUZZ_PARTS_replies := $(LIBENGINE) $(LIBOFFLOAD_MODEL)

FUZZ_MAIN := $(if $(filter fuzz,$(SANITIZE)),,$(call objects,tests/fuzz/sample.c))
FUZZ_LIBS := $(if $(FUZZ_MAIN),,-fsanitize=fuzzer) $(WIRE_LIBS) $(COMMON_LIBS) -luv
fuzzer = $(call program,$(BUILD)/tests/fuzz/fuzz_$(1),\
	$(call objects,tests/fuzz/fuzz_$(1).c tests/fuzz/invent.c) $(FUZZ_MAIN) $(FUZZ_PARTS_$(1)) \
	$(LIBWIRE) $(LIBHWCTL) $(LIBCOMMON),$(FUZZ_LIBS))
$(foreach name,$(FUZZERS),$(eval $(call fuzzer,$(name))))
TEST_PROGRAMS += $(FUZZERS:%=$(BUILD)/tests/fuzz/fuzz_%)

.PHONY: fuzz

# What a fuzzer has learned, and any input that broke it, stay in build-fuzz/runs/NAME.
fuzz:
	@scripts/install-packages build fuzz
	@$(MAKE) -j$(JOBS) SANITIZE=fuzz CC=clang $(FUZZERS:%=build-fuzz/tests/fuzz/fuzz_%)
	$(Q)set -e; for name in $(FUZZERS); do \
		run=$(CURDIR)/build-fuzz/runs/$$name; mkdir -p $$run/corpus $$run/work; \
		echo "FUZZ $$name for $(FUZZ_SECONDS) s"; \
		(cd $$run/work && ../../../tests/fuzz/fuzz_$$name -max_total_time=$(FUZZ_SECONDS) \
			-timeout=60 -artifact_prefix=$$run/ $$run/corpus 2>$$run/log) \
			|| { tail -n 60 $$run/log; exit 1; }; \
		tail -n 2 $$run/log; \
	done
