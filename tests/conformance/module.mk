CONFORMANCE_SHARED := $(call objects,tests/conformance/setup.c)
TEST_PROGRAMS += $(addprefix $(BUILD)/tests/conformance/,sequences driven)

$(eval $(call program,$(BUILD)/tests/conformance/sequences,\
	$(call objects,tests/conformance/sequences/*.c) $(CONFORMANCE_SHARED),-lOpenCL))
$(eval $(call program,$(BUILD)/tests/conformance/driven,\
	$(call objects,tests/conformance/driven.c) $(CONFORMANCE_SHARED),-lOpenCL))
$(BUILD)/obj/tests/conformance/sequences/kernels.o: tests/conformance/sequences/kernels.cl

.PHONY: faults conformance

faults: test-programs
	$(MAKE) check SELECT_$(SANITIZE)='not more_drivers' TESTS='tests/conformance/test_cuts.py \
		tests/conformance/test_failover.py tests/conformance/test_sequences.py'

# SUITES narrows it: make conformance SUITES='ffmpeg hashcat'.
conformance: intel-driver
	@scripts/install-packages build test conformance
	@$(MAKE) -j$(JOBS) test-programs
	EOFFLOAD_TEST_BUILD=$(abspath $(BUILD)) $(PYTHON) -m tests.conformance.table --jobs $(JOBS) $(SUITES)
