DECISION_BENCH := $(BUILD)/bench/decision
TEST_PROGRAMS += $(DECISION_BENCH)
$(eval $(call program,$(DECISION_BENCH),$(call objects,bench/scheduler/decision.c) \
	$(LIBOFFLOAD_MODEL) $(LIBCOMMON),$(COMMON_LIBS)))
