RPCD_SOURCES := rpcd/*.c rpcd/listener/*.c rpcd/sandbox/*.c rpcd/worker/*.c

PRODUCTS += $(BUILD)/rpcd
INSTALL_BIN += $(BUILD)/rpcd
$(eval $(call program,$(BUILD)/rpcd,$(call objects,$(RPCD_SOURCES)) $(LIBWIRE) $(LIBHWCTL) \
	$(LIBCOMMON),\
	$(WIRE_LIBS) $(COMMON_LIBS) -lOpenCL))
