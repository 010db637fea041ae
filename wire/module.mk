WIRE_GENERATED := $(BUILD)/gen/wire/eoffload.pb-c
GENERATED += $(WIRE_GENERATED).h

$(WIRE_GENERATED).c $(WIRE_GENERATED).h &: wire/eoffload.proto
	@mkdir -p $(BUILD)/gen
	@echo "PROTOC $<"
	$(Q)protoc-c --c_out=$(BUILD)/gen $<

$(BUILD)/obj/wire/eoffload.pb-c.o: $(WIRE_GENERATED).c
	@mkdir -p $(@D)
	$(Q)$(COMPILE) -c -o $@ $<

$(eval $(call archive,$(LIBWIRE),$(call objects,wire/*.c) $(BUILD)/obj/wire/eoffload.pb-c.o))
$(eval $(call unit_tests,tests/wire,$(LIBWIRE) $(LIBCOMMON),$(WIRE_LIBS) $(COMMON_LIBS)))
