RPCD_PARTS := $(call objects,rpcd/*.c rpcd/*/*.c) $(LIBWIRE) $(LIBHWCTL) $(LIBCOMMON) \
	$(shell $(CC) -print-file-name=libseccomp.a 2>/dev/null)

PRODUCTS += $(BUILD)/rpcd
INSTALL_BIN += $(BUILD)/rpcd
$(eval $(call program,$(BUILD)/rpcd,$(RPCD_PARTS),$(WIRE_LIBS) $(COMMON_LIBS) -luv -lOpenCL))
