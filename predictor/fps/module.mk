# What runs in the browser is kept apart from training, which needs LAPACKE and LIBLINEAR.
$(eval $(call archive,$(LIBFPS_MODEL),$(call objects,predictor/fps/*.c)))
$(eval $(call archive,$(BUILD)/lib/libpredictor-fps-training.a,$(call objects,predictor/fps/training/*.c)))
