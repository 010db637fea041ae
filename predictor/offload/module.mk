$(eval $(call archive,$(LIBOFFLOAD_MODEL),$(call objects,predictor/offload/*.c \
	predictor/offload/evaluation/*.c)))
$(eval $(call unit_tests,tests/scheduler,$(call objects,tests/scheduler/world.c) \
	$(LIBOFFLOAD_MODEL) $(LIBCOMMON),$(COMMON_LIBS)))

.PHONY: test-weka

test-weka:
	@scripts/install-packages build test weka
	@$(MAKE) check TESTS='tests/scheduler -k weka -m slow'
