# A first fit, from nothing.

DEMO := $(BUILD)/demo

.PHONY: demo

demo: all ## install what is missing, build, and fit a bundled model
	@rm -rf $(DEMO)
	STANFUSE_KERNEL_DIR=$(DEMO)/kernels $(COMMAND) sample examples/dose_response.stan --data examples/dose_response.json \
	  --seed 1 --profile --output $(DEMO)/draws
	@echo
	@echo "The value and gradient of the likelihood as one fused kernel:" $(DEMO)/kernels/gradient-*.cl
