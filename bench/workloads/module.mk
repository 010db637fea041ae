WORKLOAD_NAMES := sobel matmul hmm nbody
WORKLOADS := $(addprefix $(BUILD)/bench/,$(WORKLOAD_NAMES))
TEST_PROGRAMS += $(WORKLOADS)

# $(eval $(call workload,NAME)): a program that embeds its kernel's source.
define workload
$(BUILD)/obj/bench/workloads/$(1).o: bench/workloads/$(1).cl
$(call program,$(BUILD)/bench/$(1),$(call objects,bench/workloads/$(1).c bench/workloads/workload.c) \
	$(LIBCOMMON),-lOpenCL -lxxhash $(COMMON_LIBS))
endef

$(foreach name,$(WORKLOAD_NAMES),$(eval $(call workload,$(name))))

.PHONY: demo

demo:
	@scripts/install-packages build demo
	@$(MAKE) -j$(JOBS) all $(WORKLOADS) $(RELAY)
	@EOFFLOAD_TEST_BUILD=$(abspath $(BUILD)) $(PYTHON) -m bench.demo
