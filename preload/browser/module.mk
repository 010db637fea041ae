BROWSER_ARCHIVES := $(BUILD)/lib/libbrowser.a $(LIBFPS_MODEL) $(LIBHWCTL) $(LIBCOMMON)
$(eval $(call archive,$(BUILD)/lib/libbrowser.a,\
	$(call objects,$(addprefix preload/browser/,*.c chromium/*.c collector/*.c))))
$(BUILD)/obj/preload/browser/chromium/page.o: preload/browser/chromium/features.js

PRODUCTS += $(BUILD)/libeoffload-browser.so
INSTALL_LIB += $(BUILD)/libeoffload-browser.so
$(eval $(call library,$(BUILD)/libeoffload-browser.so,\
	$(call objects,preload/browser/hooks/*.c) $(BROWSER_ARCHIVES),$(COMMON_LIBS) -ldl))

# The dlsym hook must end in a jump; see there.
$(BUILD)/obj/preload/browser/hooks/swap.o: COMPILE += -O2 -foptimize-sibling-calls

$(eval $(call unit_tests,tests/browser,$(BUILD)/lib/libpredictor-fps-training.a $(BROWSER_ARCHIVES),\
	$(COMMON_LIBS) -llapacke -llinear))
