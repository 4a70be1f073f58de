# Tests through Stan's real clients, in Python. Those that PyPI alone can serve quickly are a suite of `make test`.

CLIENT_TOOLS := $(BUILD)/python/clients
MORE_CLIENT_TOOLS := $(BUILD)/python/more-clients
# A folder with R, CmdStanR and brms. If it is not given, conda-forge's are installed, which takes micromamba.
R_PREFIX ?= $(BUILD)/r

PYTEST = -m pytest --quiet --tb=short -p no:cacheprovider --stanfuse=$(COMMAND) $(PYTEST_FLAGS)

.PHONY: clients test-packaging

$(BUILD)/test/clients.log: all $(CLIENT_TOOLS)/ready FORCE
	@mkdir -p $(@D)
	@timeout 1800 env $(CLIENT_ENV) $(CLIENT_TOOLS)/bin/python $(PYTEST) test/clients >$@ 2>&1 \
	  || echo "exit status $$?" >>$@

$(BUILD)/r/bin/Rscript: lib/r-packages.txt
	micromamba create --yes --quiet --prefix $(abspath $(BUILD))/r --override-channels --channel conda-forge --file $<
	@touch $@

clients: all $(MORE_CLIENT_TOOLS)/ready $(R_PREFIX)/bin/Rscript ## the tests through CmdStanR, brms and nutpie too
	@PATH="$$PATH:$(abspath $(R_PREFIX))/bin" RSCRIPT="$(abspath $(R_PREFIX))/bin/Rscript" \
	  $(MORE_CLIENT_TOOLS)/bin/python $(PYTEST) test/clients test/more_clients

test-packaging: all $(CLIENT_TOOLS)/ready ## install from the package, the archive and a clone, and use each
	@lib/install-packages lib/packaging-packages.txt
	@$(CLIENT_TOOLS)/bin/python $(PYTEST) test/packaging

BENCH_PARTS += bench-data
.PHONY: bench-data

bench-data: all $(BUILD)/python/bench/ready ## time and peak memory of loading 1 GB data files
	@$(BENCH_PYTHON) benchmarks/load_data.py --stanfuse $(COMMAND)
