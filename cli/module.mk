# A group of subcommands has a folder here. CLI_LIBS names the libraries that only the command needs.
CLI_LIBS :=
CLI_ARCHIVES := $(LIBCOMMON)
CLI_ARCHIVES += $(LIBENERGY_MODEL) $(LIBCOUNTER)
CLI_LIBS += $(COUNTER_LIBS)
CLI_ARCHIVES += $(LIBOFFLOAD_MODEL)
CLI_ARCHIVES += $(LIBHWCTL)
CLI_ARCHIVES += $(LIBWIRE) $(BUILD)/lib/libpairing.a
CLI_LIBS += $(WIRE_LIBS) -lavahi-client -lavahi-common
CLI_ARCHIVES += $(LIBFPS_MODEL) $(BUILD)/lib/libpredictor-fps-training.a $(BUILD)/lib/libbrowser.a
CLI_LIBS += -llapacke -llinear

PRODUCTS += $(BUILD)/eoffload
INSTALL_BIN += $(BUILD)/eoffload
$(eval $(call program,$(BUILD)/eoffload,$(call objects,cli/*.c cli/*/*.c) $(CLI_ARCHIVES),\
	$(CLI_LIBS) $(COMMON_LIBS)))

# It links nothing that a driver might bring a copy of; see cli/doctor/probe.h.
PRODUCTS += $(BUILD)/eoffload-probe
INSTALL_LIBEXEC += $(BUILD)/eoffload-probe
$(eval $(call program,$(BUILD)/eoffload-probe,$(call objects,cli/doctor/program/*.c),-ldl -lm))
