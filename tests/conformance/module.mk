CONFORMANCE_SHARED := $(call objects,tests/conformance/setup.c)
TEST_PROGRAMS += $(addprefix $(BUILD)/tests/conformance/,sequences driven)

$(eval $(call program,$(BUILD)/tests/conformance/sequences,\
	$(call objects,tests/conformance/sequences/*.c) $(CONFORMANCE_SHARED),-lOpenCL))
$(eval $(call program,$(BUILD)/tests/conformance/driven,\
	$(call objects,tests/conformance/driven/*.c) $(CONFORMANCE_SHARED),-lOpenCL))
$(BUILD)/obj/tests/conformance/sequences/kernels.o: tests/conformance/sequences/kernels.cl

# A core whose allocations and driver calls can be made to fail, with a stub that finds it.
TORTURE := $(BUILD)/tests/conformance/torture
TORTURE_WRAPS := malloc calloc realloc strdup context_init context_finish layer_install
TEST_PROGRAMS += $(addprefix $(TORTURE)/,main libeoffload.so libeoffload-core.so)
$(eval $(call program,$(TORTURE)/main,\
	$(call objects,tests/conformance/torture/main.c) $(CONFORMANCE_SHARED),-lOpenCL -ldl))
$(eval $(call library,$(TORTURE)/libeoffload-core.so,\
	$(call objects,tests/conformance/torture/faults.c) $(CORE_PARTS),\
	$(TORTURE_WRAPS:%=-Xlinker --wrap=%) $(CORE_LIBS)))
$(TORTURE)/libeoffload.so: $(STUB)
	$(Q)install -D $< $@

.PHONY: faults conformance

# JOBS at a time, this takes about an hour of one core.
faults: intel-driver test-programs
	$(MAKE) check SELECT_$(SANITIZE)= TESTS='tests/conformance --ignore tests/conformance/test_applications.py'

# SUITES narrows it: make conformance SUITES='ffmpeg hashcat'.
conformance: intel-driver
	@scripts/install-packages build test conformance
	@$(MAKE) -j$(JOBS) test-programs
	EOFFLOAD_TEST_BUILD=$(abspath $(BUILD)) $(PYTHON) -m tests.conformance.table --jobs $(JOBS) $(SUITES)
