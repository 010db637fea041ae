HWCTL_OBJECTS := $(call objects,hwctl/*.c)
$(eval $(call archive,$(LIBHWCTL),$(HWCTL_OBJECTS) $(call objects,hwctl/sense/power*.c)))

# For other people's programs, with hwctl/hwctl.h.
PRODUCTS += $(BUILD)/libhwctl.so.1
INSTALL_LIB += $(BUILD)/libhwctl.so.1
$(eval $(call library,$(BUILD)/libhwctl.so.1,$(HWCTL_OBJECTS) $(LIBCOMMON)))

HWCTLD_OBJECTS := $(call objects,hwctl/daemon/*.c)
PRODUCTS += $(BUILD)/hwctld
INSTALL_BIN += $(BUILD)/hwctld
$(eval $(call program,$(BUILD)/hwctld,$(HWCTLD_OBJECTS) $(LIBHWCTL) $(LIBCOMMON),\
	$(COMMON_LIBS) -luv))
