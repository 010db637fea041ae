GENERATED += $(BUILD)/gen/cli/browser/trial.html.inc
