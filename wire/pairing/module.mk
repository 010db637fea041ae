# Apart from the rest of wire/, as only the command may depend on Avahi.
$(eval $(call archive,$(BUILD)/lib/libpairing.a,$(call objects,wire/pairing/*.c)))
$(eval $(call unit_tests,tests/pairing,$(BUILD)/lib/libpairing.a $(LIBWIRE) $(LIBCOMMON),\
	$(WIRE_LIBS) $(COMMON_LIBS)))
