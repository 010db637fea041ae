SPEED_PROBES := $(BUILD)/bench/opencl_probe $(BUILD)/bench/tcp_probe
TEST_PROGRAMS += $(SPEED_PROBES)
$(BUILD)/obj/bench/speed/opencl_probe.o: bench/speed/opencl_probe.cl
$(eval $(call program,$(BUILD)/bench/%_probe,$(BUILD)/obj/bench/speed/%_probe.o \
	$(call objects,bench/speed/trial.c) $(LIBCOMMON),-lOpenCL $(COMMON_LIBS)))
TEST_PROGRAMS += $(BUILD)/bench/where_layer.so
$(eval $(call library,$(BUILD)/bench/where_layer.so,$(call objects,bench/speed/where_layer.c)))

# Where PoCL-Remote is installed, if it is.
PEER ?= $(BUILD)/peer

.PHONY: bench bench-peer

# PARTS narrows it: make bench PARTS='launch frame'.
bench:
	@scripts/install-packages build demo bench
	@$(MAKE) -j$(JOBS) all $(SPEED_PROBES) $(RELAY) $(WORKLOADS) $(BUILD)/tests/conformance/driven
	@EOFFLOAD_TEST_BUILD=$(abspath $(BUILD)) $(PYTHON) -m bench.speed --peer $(PEER) $(PARTS)

bench-peer:
	micromamba create -y -p $(abspath $(PEER)) -c conda-forge pocl-core=7.1 pocl-remote=7.1
