$(BUILD)/obj/cli/browser/calibrate.o: cli/browser/trial.html
