$(eval $(call archive,$(LIBENERGY_MODEL),$(call objects,predictor/energy/*.c)))
$(BUILD)/obj/predictor/energy/model_file.o: $(wildcard predictor/energy/models/*.json)

$(eval $(call unit_tests,tests/energy,$(LIBENERGY_MODEL) $(LIBCOUNTER) $(LIBCOMMON),\
	$(COUNTER_LIBS) -llapacke $(COMMON_LIBS)))

FUZZ_PARTS_energy := $(LIBENERGY_MODEL)
$(BUILD)/tests/fuzz/fuzz_energy: private LDFLAGS += -Wl,--push-state,--no-as-needed -llapacke -Wl,--pop-state

TEST_PROGRAMS += $(BUILD)/tests/energy/caller
# It runs under a tracer or strace, where a sanitizer's runtime would fail or add calls.
$(BUILD)/tests/energy/caller: $(BUILD)/%: %.c
	@mkdir -p $(@D)
	$(Q)$(CC) $(PROJECT_CPPFLAGS) $(PROJECT_CFLAGS) $(WARNINGS) $(CFLAGS) -o $@ $<

# The GreenOracle and GreenScaler tables; docs/energy.md says where they come from.
ENERGY_DATA ?= ../shared/data/energy
TRAIN_BUILT_IN = $(BUILD)/eoffload energy train $(ENERGY_DATA)/greenoracle.csv \
	$(ENERGY_DATA)/greenscaler.csv --device 'a Galaxy Nexus (a 2011 phone, screen on)' \
	--credit 'Fitted to GreenMiner measurements by Chowdhury and Hindle (GreenOracle, MSR 2016) \
	and by Chowdhury, Borle, Romansky and Hindle (GreenScaler, EMSE 2019)'

.PHONY: energy-models bench-energy

energy-models: $(BUILD)/eoffload
	$(TRAIN_BUILT_IN) -o predictor/energy/models/phone.json
	$(TRAIN_BUILT_IN) --paper -o predictor/energy/models/paper.json

bench-energy: $(BUILD)/eoffload
	@scripts/install-packages test bench-energy
	ENERGY_DATA=$(ENERGY_DATA) $(PYTHON) -m bench.energy $(PARTS)
