DECISION_BENCH := $(BUILD)/bench/decision
TEST_PROGRAMS += $(DECISION_BENCH)
$(eval $(call program,$(DECISION_BENCH),$(call objects,bench/scheduler/decision.c) \
	$(LIBOFFLOAD_MODEL) $(LIBCOMMON),$(COMMON_LIBS)))

.PHONY: bench-scheduler

# PARTS narrows it: make bench-scheduler PARTS='grid decision'.
bench-scheduler:
	@scripts/install-packages build demo bench-scheduler
	@$(MAKE) -j$(JOBS) all $(WORKLOADS) $(RELAY) $(DECISION_BENCH)
	@EOFFLOAD_TEST_BUILD=$(abspath $(BUILD)) $(PYTHON) -m bench.scheduler $(PARTS)
