# Whole fits: their speed, and checks of the sampler that are too slow for `make test`. doc/fits.md describes them.

FITS := $(BUILD)/python/fits

BENCH_PARTS += bench-fit bench-generated bench-loo

.PHONY: bench-first-fit bench-fit bench-generated bench-loo bench-stanli calibration posteriors

bench-fit: all $(FITS)/ready ## effective draws per second beside CmdStan; FIT_FLAGS="--real DIR --bridgestan DIR"
	@$(FITS)/bin/python benchmarks/whole_fit.py $(FIT_FLAGS) $(PEERS)

bench-first-fit: all $(FITS)/ready ## FIRST_FITS="DIR... --funnel DIR": R-hat of awkward posteriors, from 8 seeds
	$(if $(FIRST_FITS),,$(error usage: make bench-first-fit FIRST_FITS="folder/of/a/model... --funnel folder"))
	@$(FITS)/bin/python benchmarks/first_fits.py $(FIRST_FITS)

bench-generated: all $(FITS)/ready ## generated quantities with random draws, fused and scalar
	@$(FITS)/bin/python benchmarks/generated_quantities.py

bench-loo: all $(FITS)/ready $(R_PREFIX)/bin/Rscript ## from source to LOO, held to R's; one variable from 5 GB of draws
	@lib/install-packages lib/lint-packages.txt
	@$(FITS)/bin/python benchmarks/loo.py --rscript $(R_PREFIX)/bin/Rscript

bench-stanli: all $(BUILD)/python/stanli/ready ## MODEL_DIR=DIR of NAME/model.stan: gradients, starts and fits beside stanli
	$(if $(MODEL_DIR),,$(error usage: make bench-stanli MODEL_DIR=folder/of/models))
	@$(BUILD)/python/stanli/bin/python benchmarks/versus_stanli.py --dir "$(MODEL_DIR)" $(MODELS)

calibration: all $(FITS)/ready ## simulation-based calibration of each warm-up on four models
	@$(FITS)/bin/python benchmarks/calibration.py

posteriors: all $(FITS)/ready ## POSTERIORDB=DIR: its reference posteriors, and draws per gradient beside CmdStan
	$(if $(POSTERIORDB),,$(error usage: make posteriors POSTERIORDB=path/to/posterior_database))
	@$(FITS)/bin/python benchmarks/posteriors.py "$(POSTERIORDB)" $(MODELS) $(PEERS)
